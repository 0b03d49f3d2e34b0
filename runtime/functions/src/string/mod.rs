//! Strings and byte strings.

pub(crate) mod case;
mod combine;
mod like;
mod measure;
pub(crate) mod slice;

use firesteel_binding::Family;
use firesteel_diagnostic::{Error, Result};

pub(crate) const FAMILY: Family = Family {
    title: "Strings",
    parts: &[measure::FUNCTIONS, combine::FUNCTIONS, case::FUNCTIONS, slice::FUNCTIONS, like::FUNCTIONS],
};

/// Where the character after the first `count` starts, or the end of `text`.
#[inline]
pub(crate) fn byte_offset(text: &str, count: usize) -> usize {
    let head = &text.as_bytes()[..count.min(text.len())];
    if head.is_ascii() { head.len() } else { text.char_indices().nth(count).map_or(text.len(), |(at, _)| at) }
}

#[inline]
pub(crate) fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// Refuses to make a string that Spark could not hold either.
pub(crate) fn check_length(bytes: usize) -> Result<()> {
    let too_long =
        || Error::new("EXCEED_LIMIT_LENGTH", format!("A string of {bytes} bytes is longer than the limit of 2 GiB."));
    i32::try_from(bytes).map(drop).map_err(|_| too_long())
}
