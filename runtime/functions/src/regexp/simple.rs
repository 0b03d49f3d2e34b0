//! Patterns that need no engine: a literal, or one class of characters, as in `\s+` and `[^0-9]`.
//!
//! Most patterns that jobs replace or split by are such, and their matches are many and short, so that starting an
//! engine would cost more than running it.

use std::ops::Range;

use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind};

pub(super) enum Simple {
    Literal(Box<Finder<'static>>),
    /// Which bytes match, and whether a match takes the whole run of them. Beyond ASCII, all match or none.
    Class(Box<[bool; 256]>, bool),
}

impl Simple {
    /// `pattern` is in the dialect of the `regex` crate.
    pub fn new(pattern: &str) -> Option<Self> {
        let hir = regex_syntax::parse(pattern).ok()?;
        match hir.kind() {
            HirKind::Literal(literal) if literal.0.len() > 1 => {
                Some(Self::Literal(Box::new(Finder::new(&literal.0).into_owned())))
            }
            HirKind::Repetition(many) if many.min == 1 && many.max.is_none() && many.greedy => {
                Some(Self::Class(members(&many.sub)?, true))
            }
            _ => Some(Self::Class(members(&hir)?, false)),
        }
    }

    #[inline]
    pub fn find_at(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        match self {
            Self::Literal(finder) => finder.find(&bytes[from..]).map(|at| from + at..from + at + finder.needle().len()),
            Self::Class(members, is_run) => {
                let start = from + bytes[from..].iter().position(|&byte| members[usize::from(byte)])?;
                let goes_on = |&&byte: &&u8| if *is_run { members[usize::from(byte)] } else { (byte as i8) < -0x40 };
                Some(start..start + 1 + bytes[start + 1..].iter().take_while(goes_on).count())
            }
        }
    }
}

fn members(hir: &Hir) -> Option<Box<[bool; 256]>> {
    let mut members = Box::new([false; 256]);
    match hir.kind() {
        HirKind::Literal(literal) if literal.0.len() == 1 => members[usize::from(literal.0[0])] = true,
        HirKind::Class(Class::Unicode(class)) => {
            for range in class.ranges() {
                let last = match range.end() {
                    end if end.is_ascii() => end as usize,
                    char::MAX if range.start() <= '\u{80}' => 255,
                    _ => return None,
                };
                members[range.start() as usize..=last].fill(true);
            }
        }
        _ => return None,
    }
    Some(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simple_patterns_match_as_the_engine_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for pattern in ["a", "a+", "é", "ab", "[0-9]", "[^a]", "[^a1]+", "[ab]+", "(?s:.)"] {
            let (simple, engine) = (Simple::new(pattern).unwrap(), regex::Regex::new(pattern).unwrap());
            for _ in 0..200 {
                let text: String =
                    (0..random.usize(..12)).map(|_| ['a', 'b', '1', 'é', '🙂'][random.usize(..5)]).collect();
                let from = text.floor_char_boundary(random.usize(..=text.len()));
                assert_eq!(
                    simple.find_at(&text, from),
                    engine.find_at(&text, from).map(|found| found.range()),
                    "{pattern} in {text}"
                );
            }
        }
        assert!(["[aé]", "a*", "a+?", "(a)", ""].into_iter().all(|pattern| Simple::new(pattern).is_none()));
    }
}
