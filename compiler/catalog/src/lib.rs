//! The tables, views and functions that names refer to.
