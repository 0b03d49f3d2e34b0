//! Whether a short text holds a match, by one table lookup for each byte.
//!
//! On values of a few dozen bytes, the regex crate spends as long setting a search up as searching.

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::start;

/// Beyond this, the crate's searches for literals win.
pub(super) const LONGEST_TEXT: usize = 64;

const MOST_BYTES_TO_BUILD: usize = 1 << 16;

/// The two states that no byte leaves, and the first.
const FOUND: u8 = 0;
const HOPELESS: u8 = 1;
const START: u8 = 2;

pub(super) struct Table {
    next: Box<[[u8; 256]; 256]>,
    is_found_at_end: [bool; 256],
}

impl Table {
    /// `None` if the pattern needs more than 256 states, or can match inside a character.
    pub fn new(pattern: &str) -> Option<Self> {
        let config = dense::Config::new().start_kind(StartKind::Unanchored);
        let config = config.dfa_size_limit(Some(MOST_BYTES_TO_BUILD)).determinize_size_limit(Some(MOST_BYTES_TO_BUILD));
        let automaton = dense::Builder::new().configure(config).build(pattern).ok().filter(|dfa| !dfa.has_empty())?;
        let next = vec![[FOUND; 256]; 256].into_boxed_slice().try_into().ok()?;
        let mut table = Self { next, is_found_at_end: [true; 256] };
        (table.next[usize::from(HOPELESS)], table.is_found_at_end[usize::from(HOPELESS)]) = ([HOPELESS; 256], false);

        let (mut states, mut done) = (vec![automaton.start_state(&start::Config::new()).ok()?], 0);
        while let Some(&state) = states.get(done) {
            let row = usize::from(START) + done;
            table.is_found_at_end[row] = automaton.is_match_state(automaton.next_eoi_state(state));
            for byte in 0..=u8::MAX {
                table.next[row][usize::from(byte)] = match automaton.next_state(state, byte) {
                    to if automaton.is_match_state(to) => FOUND,
                    to if automaton.is_dead_state(to) => HOPELESS,
                    to => {
                        let position = states.iter().position(|&known| known == to).unwrap_or_else(|| {
                            states.push(to);
                            states.len() - 1
                        });
                        u8::try_from(usize::from(START) + position).ok()?
                    }
                };
            }
            done += 1;
        }
        Some(table)
    }

    #[inline]
    pub fn is_found_in(&self, text: &str) -> bool {
        let state = text.bytes().fold(START, |state, byte| self.next[usize::from(state)][usize::from(byte)]);
        self.is_found_at_end[usize::from(state)]
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    #[test]
    fn the_table_finds_what_the_regex_crate_finds() {
        let patterns = ["a", "^ab*$", "(?m)^b+$", "[^a]é", "a.{2}b$", r"(?-u:\b)a+(?-u:\b)", "(?i)A(b|é)+a", "^a|b$"];
        let alphabet = ['a', 'b', 'é', ' ', '\n'];
        let text = |number: usize, len: u32| (0..len).map(|at| alphabet[number / 5usize.pow(at) % 5]).collect();
        for pattern in patterns {
            let (table, regex) = (Table::new(pattern).unwrap(), regex::Regex::new(pattern).unwrap());
            for text in (0..6).flat_map(|len| (0..5usize.pow(len)).map(move |number| -> String { text(number, len) })) {
                assert_eq!(table.is_found_in(&text), regex.is_match(&text), "{pattern} in {text:?}");
            }
        }
        assert!(Table::new("a*").is_none() && Table::new("a.{12}b").is_none());
    }
}
