//! Spark's aggregate functions.
