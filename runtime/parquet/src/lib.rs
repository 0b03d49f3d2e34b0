//! Parquet scans that filter while they decode, and the Parquet writer.
