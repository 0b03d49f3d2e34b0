//! Dates, timestamps and intervals.

mod calendar;
mod clock;
mod epoch;
mod fields;
mod make;
pub(crate) mod patterns;

use firesteel_binding::Family;

pub(crate) const FAMILY: Family = Family {
    title: "Dates and times",
    parts: &[
        clock::FUNCTIONS,
        fields::FUNCTIONS,
        calendar::FUNCTIONS,
        patterns::FUNCTIONS,
        epoch::FUNCTIONS,
        make::FUNCTIONS,
    ],
};
