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

/// How many of eight bytes start a character.
#[inline(always)]
fn char_starts(word: [u8; 8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(word);
    (((!word >> 7 | word >> 6) & ONES).wrapping_mul(ONES) >> 56) as usize
}

fn starts_char(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// Where the character after the first `count` starts, or the end of `text`.
#[inline]
pub(crate) fn byte_offset(text: &str, mut count: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    if bytes[..count.min(bytes.len())].is_ascii() {
        return count.min(bytes.len());
    }
    while let Some(left) = bytes[at..].first_chunk().and_then(|&word| count.checked_sub(char_starts(word))) {
        (at, count) = (at + 8, left);
    }
    (at..bytes.len()).filter(|&at| starts_char(bytes[at])).nth(count).unwrap_or(bytes.len())
}

#[inline]
pub(crate) fn char_count(text: &str) -> usize {
    let (words, rest) = text.as_bytes().as_chunks();
    let in_rest = match text.as_bytes().last_chunk() {
        // The last word overlaps those before it. What is shifted out leaves zeros, which count as characters.
        Some(&last) => {
            char_starts(u64::from_le_bytes(last).unbounded_shr(64 - 8 * rest.len() as u32).to_le_bytes()) + rest.len()
                - 8
        }
        None => rest.iter().filter(|&&byte| starts_char(byte)).count(),
    };
    words.iter().map(|&word| char_starts(word)).sum::<usize>() + in_rest
}

/// Refuses to make a string that Spark could not hold either.
pub(crate) fn check_length(bytes: usize) -> Result<()> {
    let too_long =
        || Error::new("EXCEED_LIMIT_LENGTH", format!("A string of {bytes} bytes is longer than the limit of 2 GiB."));
    i32::try_from(bytes).map(drop).map_err(|_| too_long())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_by_words_matches_counting_by_characters() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..30)).map(|_| ['a', 'z', '0', 'é', '世', '🙂'][random.usize(..6)]).collect();
            let count = random.usize(..32);
            assert_eq!(char_count(&text), text.chars().count());
            assert_eq!(byte_offset(&text, count), text.char_indices().nth(count).map_or(text.len(), |(at, _)| at));
        }
    }
}
