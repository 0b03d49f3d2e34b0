//! A compiled Java pattern, and Java's way of going through its matches.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use firesteel_diagnostic::{Error, Result};

use super::dialect::{Anchors, LINE_ENDS, Translation, translate};
use super::simple::Simple;
use super::table::{LONGEST_TEXT, Table};

/// For one search. Each start that fails counts as one, so this also bounds the text that a search can cross.
const MAX_BACKTRACKS: usize = 100_000_000;

/// A table takes about as long to build as this many searches take.
const SEARCHES_BEFORE_TABLE: u32 = 4096;

pub(crate) struct Pattern {
    source: String,
    quick: Engine,
    anchors: Anchors,
    /// For the texts on which the anchors of `quick` would be wrong.
    exact: OnceLock<Result<Engine>>,
    /// The same as `quick`, for short texts.
    table: OnceLock<Option<Table>>,
    searches: AtomicU32,
}

enum Engine {
    Simple(Simple),
    Automaton(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

/// The range of the whole match, then of each group.
pub(crate) type Groups<'a> = &'a dyn Fn(usize) -> Option<Range<usize>>;

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        let (quick, anchors) = compile(source, false)?;
        Ok(Self {
            source: source.into(),
            quick,
            anchors,
            exact: OnceLock::new(),
            table: OnceLock::new(),
            searches: AtomicU32::new(0),
        })
    }

    /// Whether matching can fail, which it does when it backtracks too much.
    pub fn can_fail(&self) -> bool {
        matches!(self.quick, Engine::Backtracking(_))
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        match &self.quick {
            Engine::Simple(_) => 0,
            Engine::Automaton(regex) => regex.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
        }
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        match &self.quick {
            Engine::Simple(_) => None,
            Engine::Automaton(regex) => regex.capture_names().position(|known| known == Some(name)),
            Engine::Backtracking(regex) => regex.capture_names().position(|known| known == Some(name)),
        }
    }

    #[inline]
    fn engine_for(&self, text: &str) -> Result<&Engine> {
        let needs_exact = match self.anchors {
            Anchors::None => false,
            Anchors::EndingInLineEnd => text.ends_with(LINE_ENDS),
            Anchors::WithLineEnds => text.is_empty() || text.contains(LINE_ENDS),
        };
        if !needs_exact {
            return Ok(&self.quick);
        }
        self.exact.get_or_init(|| compile(&self.source, true).map(|(engine, _)| engine)).as_ref().map_err(Clone::clone)
    }

    #[inline]
    pub fn is_found_in(&self, text: &str) -> Result<bool> {
        let engine = self.engine_for(text)?;
        match engine {
            Engine::Simple(simple) => Ok(simple.find_at(text, 0).is_some()),
            Engine::Automaton(regex)
                if text.len() <= LONGEST_TEXT
                    && std::ptr::eq(engine, &self.quick)
                    && let Some(table) = self.table(regex) =>
            {
                Ok(table.is_found_in(text))
            }
            Engine::Automaton(regex) => Ok(regex.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(gave_up),
        }
    }

    #[inline]
    fn table(&self, regex: &regex::Regex) -> Option<&Table> {
        if self.table.get().is_none() && self.searches.fetch_add(1, Ordering::Relaxed) < SEARCHES_BEFORE_TABLE {
            return None;
        }
        self.table.get_or_init(|| Table::new(regex.as_str())).as_ref()
    }

    /// Calls `visit` with each match until it says `false`. Groups are found only `with_groups`, as they cost more.
    ///
    /// Unlike the crates' own iterators, this gives an empty match right after another match.
    pub fn each_match(
        &self,
        text: &str,
        with_groups: bool,
        mut visit: impl FnMut(Range<usize>, Groups<'_>) -> Result<bool>,
    ) -> Result<()> {
        let (engine, mut locations, mut from) = (self.engine_for(text)?, None, 0);
        while from <= text.len() {
            let mut report = |whole: Option<Range<usize>>, groups: Groups<'_>| {
                whole.map(|whole| visit(whole.clone(), groups).map(|more| more.then_some(whole)))
            };
            let found = match engine {
                Engine::Simple(simple) => {
                    let found = simple.find_at(text, from);
                    report(found.clone(), &|_| found.clone())
                }
                Engine::Automaton(regex) if with_groups => {
                    let locations = locations.get_or_insert_with(|| regex.capture_locations());
                    let found = regex.captures_read_at(locations, text, from);
                    report(found.map(|found| found.range()), &|group| {
                        locations.get(group).map(|(start, end)| start..end)
                    })
                }
                Engine::Automaton(regex) => {
                    let found = regex.find_at(text, from).map(|found| found.range());
                    report(found.clone(), &|_| found.clone())
                }
                Engine::Backtracking(regex) => {
                    let found = regex.captures_from_pos(text, from).map_err(gave_up)?;
                    let group = |group| Some(found.as_ref()?.get(group)?.range());
                    report(group(0), &group)
                }
            };
            let Some(whole) = found.transpose()?.flatten() else { break };
            from = whole.end
                + if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        }
        Ok(())
    }

    /// The range of a group in the first match.
    pub fn first(&self, text: &str, group: usize) -> Result<Option<Range<usize>>> {
        let mut found = None;
        self.each_match(text, group > 0, |_, groups| {
            found = groups(group);
            Ok(false)
        })?;
        Ok(found)
    }
}

fn compile(source: &str, exact_anchors: bool) -> Result<(Engine, Anchors)> {
    let compiled = translate(source, exact_anchors).and_then(|Translation { pattern, backtracks, anchors }| {
        let engine = match backtracks {
            true => Engine::Backtracking(
                fancy_regex::RegexBuilder::new(&pattern).backtrack_limit(MAX_BACKTRACKS).build().ok()?,
            ),
            false if let Some(simple) = Simple::new(&pattern) => Engine::Simple(simple),
            false => Engine::Automaton(regex::Regex::new(&pattern).ok()?),
        };
        Some((engine, anchors))
    });
    compiled.ok_or_else(|| {
        Error::new("INVALID_PARAMETER_VALUE.PATTERN", format!("'{source}' is not a regular expression."))
    })
}

fn gave_up(cause: fancy_regex::Error) -> Error {
    Error::new("INVALID_PARAMETER_VALUE.PATTERN", format!("The regular expression is too costly for a value: {cause}."))
}
