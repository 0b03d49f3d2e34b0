//! Talend's `.item` files, as a tree of elements known by their local names.

use firesteel_diagnostic::{Result, Source, Span};

use crate::{MAX_NESTING, Node, syntax_error, too_deep};

#[derive(Clone, Debug, Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, Node)>,
    pub children: Vec<Element>,
    pub span: Span,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&Node> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// An attribute's text; empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.attribute(name).and_then(|value| value.as_str().ok()).unwrap_or_default()
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }
}

/// `None` for the contexts, routines and metadata that also end in `.item`.
pub fn parse_item(source: &Source) -> Result<Option<Element>> {
    let text = source.text();
    if !text.contains(":ProcessType") {
        return Ok(None);
    }
    // A document type is refused, so there are no entities to expand.
    let document = roxmltree::Document::parse(text).map_err(|cause| {
        let line: usize =
            text.split_inclusive('\n').take(cause.pos().row.saturating_sub(1) as usize).map(str::len).sum();
        syntax_error(format!("This is not XML: {cause}."), source.span(line..line + 1))
    })?;
    let job = document.descendants().find(|node| node.tag_name().name() == "ProcessType");
    job.map(|job| element(job, source, 0)).transpose()
}

fn element(node: roxmltree::Node<'_, '_>, source: &Source, depth: usize) -> Result<Element> {
    let (name, start) = (node.tag_name().name(), node.range().start);
    let span = source.span(start..start + 1 + name.len());
    if depth > MAX_NESTING {
        return Err(too_deep(span));
    }
    let attribute = |attribute: roxmltree::Attribute<'_, '_>| {
        (attribute.name().to_owned(), Node::text(attribute.value(), source.span(attribute.range_value())))
    };
    let children = node.children().filter(roxmltree::Node::is_element).map(|child| element(child, source, depth + 1));
    Ok(Element {
        name: name.to_owned(),
        attributes: node.attributes().map(attribute).collect(),
        children: children.collect::<Result<_>>()?,
        span,
    })
}
