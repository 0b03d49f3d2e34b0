//! Files as tables: listing, CSV and JSON Lines, staged writes.
