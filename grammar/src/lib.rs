//! Spark SQL and HiveQL text to syntax trees, and back.
