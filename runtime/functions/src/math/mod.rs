//! Functions of numbers.

mod elementary;
mod radix;
mod random;
mod rounding;

use firesteel_binding::Family;
pub(crate) use radix::write_digits;
pub(crate) use random::{below, twisted};

pub(crate) const FAMILY: Family = Family {
    title: "Mathematics",
    parts: &[rounding::FUNCTIONS, elementary::FUNCTIONS, radix::FUNCTIONS, random::FUNCTIONS],
};
