//! What SQL writes between or ahead of its operands.

pub(crate) mod arithmetic;
mod bitwise;
pub(crate) mod comparison;
mod decimal;
mod lanes;
pub(crate) mod temporal;

use firesteel_binding::Family;

pub(crate) const FAMILY: Family =
    Family { title: "Operators", parts: &[arithmetic::FUNCTIONS, comparison::FUNCTIONS, bitwise::FUNCTIONS] };
