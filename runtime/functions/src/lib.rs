//! Spark's scalar functions, operators, casts and coercion rules.
