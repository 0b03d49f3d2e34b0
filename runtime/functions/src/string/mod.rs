//! Strings and byte strings.

mod case;
mod like;
mod slice;

use firesteel_binding::Family;

pub(crate) const FAMILY: Family =
    Family { title: "Strings", parts: &[case::FUNCTIONS, slice::FUNCTIONS, like::FUNCTIONS] };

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
