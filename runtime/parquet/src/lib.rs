//! Parquet scans that filter while they decode, and the Parquet writer.
//!
//! The `parquet` crate reads footers, writes files, and decodes nested columns and rare encodings. Flat columns in the
//! usual encodings take the path of this crate: `scan` drives the `filters` and then reads the surviving `rows` of each
//! `column`, whose `pages` are decoded by `plain`, `levels` and the `kernels`.

mod column;
mod corrupt;
mod file;
mod filters;
mod header;
mod kernels;
mod levels;
mod pages;
mod plain;
mod row_group;
mod rows;
mod scan;
mod spark;
mod statistics;
#[cfg(test)]
mod tests;
mod write;

pub use file::ParquetFile;
pub use kernels::decompress_snappy;
pub use scan::ParquetScan;
pub use statistics::column_statistics;
pub use write::{ParquetLayout, ParquetWriter};
