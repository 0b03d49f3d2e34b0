mod random_sql;
mod round_trip;
mod scripts;
