//! How Spark reads, writes and computes single values: numbers, dates, patterns.
