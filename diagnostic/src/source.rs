//! Texts that users wrote, and places in them.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A script or statement as the user wrote it.
///
/// A span finds its source for as long as someone holds it, so whatever outlives a statement (a view, a data frame)
/// keeps the `Arc`.
#[derive(Debug)]
pub struct Source {
    id: u32,
    name: String,
    text: String,
}

/// Spans hold a number rather than a pointer so that they stay `Copy`; this turns the number back into the text.
fn live_sources() -> MutexGuard<'static, BTreeMap<u32, Weak<Source>>> {
    static LIVE: Mutex<BTreeMap<u32, Weak<Source>>> = Mutex::new(BTreeMap::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Source {
    /// `name` is what messages call the text, usually its path.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let source = Arc::new(Self { id, name: name.into(), text: text.into() });
        live_sources().insert(id, Arc::downgrade(&source));
        source
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The span of a range of bytes.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Span { source: self.id, start: offset(bytes.start), end: offset(bytes.end) }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        live_sources().remove(&self.id);
    }
}

/// A range of bytes in a [`Source`].
///
/// All spans are equal and hash alike, so that trees and expressions compare by structure alone.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Span {
    source: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// For what the compiler made up and no user wrote.
    pub const NONE: Self = Self { source: 0, start: 0, end: 0 };

    pub fn is_none(self) -> bool {
        self.source == 0
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        match (self.is_none(), self.source == other.source) {
            (true, _) => other,
            (false, false) => self,
            (false, true) => Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self },
        }
    }

    pub fn locate(self) -> Option<Location> {
        let source = live_sources().get(&self.source).cloned()?.upgrade()?;
        let start = source.text.floor_char_boundary(self.start as usize);
        let end = source.text.ceil_char_boundary(self.end as usize).max(start);
        Some(Location { source, bytes: start..end })
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Span {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// A span together with its text.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Location {
    pub fn text(&self) -> &str {
        &self.source.text[self.bytes.clone()]
    }

    /// Both count from one; columns count characters.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = &self.source.text[..self.bytes.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}
