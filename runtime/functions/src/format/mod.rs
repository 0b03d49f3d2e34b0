//! Numbers laid out by a format, and read back.

mod digits;
mod grouped;
mod picture;
mod printf;

use firesteel_binding::Family;

pub(crate) const FAMILY: Family =
    Family { title: "Formatting", parts: &[printf::FUNCTIONS, grouped::FUNCTIONS, picture::FUNCTIONS] };
