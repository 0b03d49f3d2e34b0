//! The physical plan, and the contracts that tables and writers fulfil.
