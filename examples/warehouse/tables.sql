-- The three layers. Running this again changes nothing.
CREATE DATABASE IF NOT EXISTS raw;
CREATE DATABASE IF NOT EXISTS cleaned;
CREATE DATABASE IF NOT EXISTS aggregated;

CREATE TABLE IF NOT EXISTS raw.rides (
  id STRING, origin STRING, destination STRING, started STRING, fare STRING, payment STRING
)
PARTITIONED BY (day STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE;

CREATE TABLE IF NOT EXISTS cleaned.rides (
  id BIGINT, origin STRING, destination STRING, started TIMESTAMP_NTZ, fare DECIMAL(8, 2), payment STRING, day DATE
)
USING parquet PARTITIONED BY (day);

CREATE TABLE IF NOT EXISTS aggregated.takings (
  origin STRING, rides BIGINT, takings DECIMAL(18, 2), by_card DECIMAL(18, 2), day DATE
)
USING orc PARTITIONED BY (day);
