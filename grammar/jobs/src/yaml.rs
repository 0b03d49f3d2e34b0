//! YAML to nodes. Every scalar stays text, so `no` and `1.10` mean what their key makes of them.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_diagnostic::{Result, Source, Span};
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::{MAX_NESTING, Node, NodeKind, syntax_error, too_deep};

/// Aliases of aliases multiply, so what they may add is bounded.
const MAX_ALIASED_BYTES: usize = 16 << 20;

/// A key without a value is left out of its map.
pub fn parse_yaml(source: &Source) -> Result<Node> {
    let text = source.text();
    // The parser counts characters, and spans count bytes.
    let offsets = (!text.is_ascii()).then(|| text.char_indices().map(|(offset, _)| offset).collect());
    let events = Parser::new_from_str(text);
    let mut reader = Reader { source, events, offsets, anchors: BTreeMap::new(), bytes: 0, aliased_bytes: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, span) => return documents.pop().ok_or_else(|| syntax_error("The file is empty.", span)),
            (Event::DocumentStart(_), span) if !documents.is_empty() => {
                return Err(syntax_error("A file holds just one document.", span));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            event => documents.extend(reader.node(event, 0)?),
        }
    }
}

struct Reader<'a> {
    source: &'a Source,
    events: Parser<'a, StrInput<'a>>,
    offsets: Option<Vec<usize>>,
    /// Each with its size.
    anchors: BTreeMap<usize, (Option<Node>, usize)>,
    bytes: usize,
    aliased_bytes: usize,
}

impl<'a> Reader<'a> {
    fn span(&self, start: usize, end: usize) -> Span {
        let len = self.source.text().len();
        let offset =
            |index: usize| self.offsets.as_ref().map_or(index, |offsets| offsets.get(index).copied().unwrap_or(len));
        self.source.span(offset(start).min(len)..offset(end).min(len))
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        match self.events.next() {
            Some(Ok((event, place))) => Ok((event, self.span(place.start.index(), place.end.index()))),
            Some(Err(error)) => {
                let at = error.marker().index();
                Err(syntax_error(format!("This is not YAML: {}.", error.info()), self.span(at, at + 1)))
            }
            None => Err(syntax_error("The file ends too early.", self.span(usize::MAX, usize::MAX))),
        }
    }

    fn node(&mut self, (event, span): (Event<'a>, Span), depth: usize) -> Result<Option<Node>> {
        if depth > MAX_NESTING {
            return Err(too_deep(span));
        }
        let before = self.bytes;
        self.bytes += size_of::<Node>();
        let (anchor, node) = match event {
            Event::Alias(anchor) => return self.alias(anchor, span),
            Event::Scalar(text, style, anchor, tag) => {
                self.bytes += text.len();
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null");
                let kind = if tag.is_some_and(|tag| tag.suffix == "java") { NodeKind::Java } else { NodeKind::Text };
                (anchor, (!is_null || depth == 0).then(|| Node { kind: kind(text.into_owned()), span }))
            }
            Event::SequenceStart(anchor, _) => (anchor, Some(self.list(span, depth)?)),
            Event::MappingStart(anchor, _) => (anchor, Some(self.map(span, depth)?)),
            _ => return Err(syntax_error("A value is missing.", span)),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), self.bytes - before));
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Option<Node>> {
        let (node, size) =
            self.anchors.get(&anchor).ok_or_else(|| syntax_error("This alias refers to itself.", span))?;
        (self.bytes, self.aliased_bytes) = (self.bytes + size, self.aliased_bytes + size);
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            return Err(syntax_error(format!("Aliases repeat more than {} MiB.", MAX_ALIASED_BYTES >> 20), span));
        }
        Ok(node.clone())
    }

    fn list(&mut self, span: Span, depth: usize) -> Result<Node> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Node::list(items, span)),
                (event, at) => {
                    let null = || Node { kind: NodeKind::Java("null".into()), span: at };
                    items.push(self.node((event, at), depth + 1)?.unwrap_or_else(null));
                }
            }
        }
    }

    /// A map's place is that of its first key, since underlining all of it would say less.
    fn map(&mut self, span: Span, depth: usize) -> Result<Node> {
        let (mut entries, mut names) = (Vec::<(Node, Node)>::new(), BTreeSet::new());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => {
                    return Ok(Node {
                        span: entries.first().map_or(span, |(key, _)| key.span),
                        kind: NodeKind::Map(entries),
                    });
                }
                (event, at) => {
                    self.node((event, at), depth + 1)?.ok_or_else(|| syntax_error("A key is missing.", at))?
                }
            };
            if !names.insert(key.as_str()?.to_owned()) {
                return Err(syntax_error(format!("The key `{}` stands twice in this map.", key.as_str()?), key.span));
            }
            let value = self.next()?;
            entries.extend(self.node(value, depth + 1)?.map(|value| (key, value)));
        }
    }
}
