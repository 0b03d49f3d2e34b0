//! Talend's `.jobscript` files, read into the elements that the same job's `.item` file has.

use firesteel_diagnostic::{Result, Source, Span};

use crate::token::{Kind, Tokens, unquote};
use crate::{Element, MAX_NESTING, Node, syntax_error, too_deep};

type Renames = &'static [(&'static str, &'static str)];

/// For each block of a script, the element that it stands for and the attributes that its keys do.
const BLOCKS: &[(&str, &str, Renames)] = &[
    (
        "ProcessType",
        "ProcessType",
        &[("JobType", "jobType"), ("Framework", "framework"), ("DEFAULT_CONTEXT", "defaultContext")],
    ),
    ("ContextType", "context", &[]),
    ("addContextParameter", "contextParameter", &[]),
    ("addParameters", "parameters", &[]),
    ("addComponent", "node", &[]),
    ("addSchema", "metadata", &[("TYPE", "connector")]),
    ("addColumn", "column", &[("DEFAULTVALUE", "defaultValue"), ("PATTREN", "pattern")]),
    ("addMapperData", "nodeData", &[]),
    ("addInputTable", "inputTables", MAPPER_KEYS),
    ("addVarTable", "varTables", MAPPER_KEYS),
    ("addOutputTable", "outputTables", MAPPER_KEYS),
    (
        "addConnection",
        "connection",
        &[
            ("TYPE", "connectorName"),
            ("NAME", "label"),
            ("LINESTYLE", "lineStyle"),
            ("MERGEORDER", "mergeOrder"),
            ("OUTPUTID", "outputId"),
        ],
    ),
];

const MAPPER_KEYS: Renames = &[
    ("ISINNERJOIN", "innerJoin"),
    ("MATCHINGMODE", "matchingMode"),
    ("LOOKUPMODE", "lookupMode"),
    ("EXPRESSIONFILTER", "expressionFilter"),
    ("ACTIVATEEXPRESSIONFILTER", "activateExpressionFilter"),
    ("REJECTINNERJOIN", "rejectInnerJoin"),
];

/// The blocks that a script is made of. Passing over a misspelt one would run another job than was written.
const OUTER_BLOCKS: [&str; 6] =
    ["ContextType", "addParameters", "addComponent", "addConnection", "addSubjob", "addNote"];

/// `None` if the script is empty.
pub fn parse_jobscript(source: &Source) -> Result<Option<Element>> {
    let mut tokens = Tokens::new(source.text());
    let script = block("ProcessType".into(), source.span(tokens.bytes(0)), &mut tokens, source, 0)?;
    if let Some(Element { name, span, .. }) = script.children.iter().find(|block| !OUTER_BLOCKS.contains(&&*block.name))
    {
        return Err(
            syntax_error(format!("A job script has no block `{name}`."), *span).with_nearest(name, OUTER_BLOCKS)
        );
    }
    Ok((!script.children.is_empty()).then(|| as_item(script, "")))
}

/// Keys with values, and inner blocks. Commas come and go between versions, so they are all optional.
fn block(name: String, span: Span, tokens: &mut Tokens<'_>, source: &Source, depth: usize) -> Result<Element> {
    if depth > MAX_NESTING {
        return Err(too_deep(span));
    }
    let mut element = Element { name, span, ..Element::default() };
    let unexpected = |tokens: &Tokens<'_>, what| syntax_error(tokens.expected(what), source.span(tokens.bytes(0)));
    while !(if depth == 0 { tokens.is_done() } else { tokens.eat("}") }) {
        // The second half of a position is a bare number.
        if tokens.peek(0) == "," || tokens.peek(0) == "-" || tokens.kind(0) == Some(Kind::Number) {
            tokens.advance();
            continue;
        }
        if tokens.kind(0) != Some(Kind::Word) {
            return Err(unexpected(tokens, "a key"));
        }
        let (span, mut key) = (source.span(tokens.bytes(0)), tokens.advance().to_owned());
        while tokens.peek(0) == ":" && tokens.kind(1) == Some(Kind::Word) && matches!(tokens.peek(2), ":" | "{") {
            key.extend([tokens.advance(), tokens.advance()]);
        }
        if tokens.eat("{") {
            element.children.push(block(key, span, tokens, source, depth + 1)?);
            continue;
        }
        if !tokens.eat(":") && !tokens.eat("=") {
            return Err(unexpected(tokens, "`:` or `{`"));
        }
        let (sign, span) = (if tokens.eat("-") { "-" } else { "" }, source.span(tokens.bytes(0)));
        let value = match tokens.kind(0) {
            Some(Kind::DoubleQuoted | Kind::SingleQuoted) => unquote(tokens.advance()),
            Some(Kind::Word | Kind::Number) => format!("{sign}{}", tokens.advance()),
            _ => return Err(unexpected(tokens, "a value")),
        };
        element.attributes.push((key, Node::text(value, span)));
    }
    Ok(element)
}

fn as_item(Element { name, attributes, children, span }: Element, parent: &str) -> Element {
    let (_, item_name, keys) = BLOCKS.iter().find(|(block, ..)| *block == name).copied().unwrap_or(("", "", &[]));
    let item_name = if item_name == "column" && parent.ends_with("Tables") { "mapperTableEntries" } else { item_name };
    let mut element = Element { name: item_name.into(), span, ..Element::default() };
    for (key, value) in attributes {
        if item_name == "connection" {
            element.children.push(setting("elementParameter", "name", &key, value.clone()));
        }
        let renamed =
            keys.iter().find(|(from, _)| *from == key).map_or_else(|| key.to_lowercase(), |(_, to)| (*to).into());
        element.attributes.push((renamed, value));
    }
    for child in children {
        match child.name.as_str() {
            "setComponentDefinition" => {
                element.attributes.extend(child.attribute("TYPE").map(|kind| ("componentName".into(), kind.clone())));
                let name = child.attribute("NAME").cloned();
                element.children.extend(name.map(|name| setting("elementParameter", "name", "UNIQUE_NAME", name)));
            }
            "setSettings" | "addElementParameters" => element.children.extend(settings(child)),
            _ => element.children.push(as_item(child, item_name)),
        }
    }
    element
}

/// An inner block is a table, with its rows run together.
fn settings(block: Element) -> impl Iterator<Item = Element> {
    let tables = block.children.into_iter().map(|table| Element {
        children: table
            .attributes
            .into_iter()
            .map(|(key, cell)| setting("elementValue", "elementRef", &key, cell))
            .collect(),
        ..setting("elementParameter", "name", &table.name, Node::text("", table.span))
    });
    block.attributes.into_iter().map(|(key, value)| setting("elementParameter", "name", &key, value)).chain(tables)
}

fn setting(element: &str, key_attribute: &str, key: &str, value: Node) -> Element {
    let span = value.span;
    let attributes = vec![(key_attribute.into(), Node::text(key, span)), ("value".into(), value)];
    Element { name: element.into(), attributes, children: Vec::new(), span }
}
