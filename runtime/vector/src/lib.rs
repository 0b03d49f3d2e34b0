//! Columns of Arrow data in flat and encoded forms, and the kernels that move them.
