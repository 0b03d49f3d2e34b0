//! XPath 1.0 over XML text.

mod evaluate;
mod syntax;

use evaluate::{Focus, Item, Outcome};
use firesteel_binding::rows::{TextColumn, map, write, write_list};
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("xpath(xml: exactly string, path: const exactly string) -> array<string>", |call| {
        bind(call, |path| {
            write_list(move |out: &mut TextColumn, xml: &str| query(&path, xml, |outcome| push_values(out, outcome)))
        })
    })
    .doc("The values of the text nodes or attributes that an XPath 1.0 expression selects. An element gives null.")
    .example("xpath('<r><i n=\"a\"/><i n=\"b\"/></r>', '//i/@n')", "[\"a\",\"b\"]"),
    Function::new("xpath_string(xml: exactly string, path: const exactly string) -> string", |call| {
        bind(call, |path| {
            write(move |out: &mut Vec<u8>, xml: &str| {
                query(&path, xml, |outcome| out.extend_from_slice(outcome.text().as_bytes()))
            })
        })
    })
    .doc("The text of the first node selected.")
    .example("xpath_string('<r><i>a</i><i n=\"2\">b</i></r>', 'r/i[@n > 1]')", "b"),
    Function::new("xpath_boolean(xml: exactly string, path: const exactly string) -> boolean", |call| {
        bind(call, |path| map(move |xml: &str| query(&path, xml, |outcome| outcome.is_true())))
    })
    .doc("Whether the expression is true, or selects a node.")
    .example("xpath_boolean('<r><i/></r>', 'count(r/*) = 2')", "false"),
    Function::new("xpath_double or xpath_number(xml: exactly string, path: const exactly string) -> double", floating)
        .doc("The expression as a double; NaN if it is not a number.")
        .example("xpath_double('<r><i>1.5</i><i>2</i></r>', 'sum(//i)')", "3.5"),
    Function::new("xpath_float(xml: exactly string, path: const exactly string) -> float", floating)
        .doc("The expression as a float.")
        .example("xpath_float('<r>x</r>', 'r')", "NaN"),
    Function::new("xpath_long(xml: exactly string, path: const exactly string) -> bigint", |call| {
        bind(call, |path| map(move |xml: &str| query(&path, xml, |outcome| outcome.number() as i64)))
    })
    .doc("The expression as a bigint; 0 if it is not a number.")
    .example("xpath_long('<r>7.9</r>', 'r')", "7"),
    Function::new("xpath_int(xml: exactly string, path: const exactly string) -> int", integer)
        .doc("The expression as an int.")
        .example("xpath_int('<r><i>3</i><i>4</i></r>', 'r/i[last()] * 2')", "8"),
    Function::new("xpath_short(xml: exactly string, path: const exactly string) -> smallint", integer)
        .doc("The expression as a smallint.")
        .example("xpath_short('<r>abc</r>', 'string-length(r)')", "3"),
];

/// An empty path, which is `None`, gives null.
fn bind(call: &mut Call<'_>, logic: fn(Option<syntax::Expr>) -> Logic) -> Result<Term> {
    call.prepare_text(1, move |path| (!path.is_empty()).then(|| syntax::parse(path)).transpose().map(logic))
}

fn floating(call: &mut Call<'_>) -> Result<Term> {
    bind(call, |path| map(move |xml: &str| query(&path, xml, |outcome| outcome.number())))
}

fn integer(call: &mut Call<'_>) -> Result<Term> {
    bind(call, |path| map(move |xml: &str| query(&path, xml, |outcome| i64::from(outcome.number() as i32))))
}

fn query<T>(path: &Option<syntax::Expr>, xml: &str, finish: impl FnOnce(Outcome<'_>) -> T) -> Result<Option<T>> {
    let Some(path) = path.as_ref().filter(|_| !xml.is_empty()) else { return Ok(None) };
    let document = super::parse_xml(xml)?;
    Ok(Some(finish(Focus { item: Item::Node(document.root()), position: 1, size: 1 }.evaluate(path))))
}

fn push_values(out: &mut TextColumn, outcome: Outcome<'_>) -> Result<()> {
    let Outcome::Items(items) = outcome else {
        return Err(Error::new("INVALID_PARAMETER_VALUE.XPATH", "The expression of `xpath` must select nodes."));
    };
    for item in items {
        match item {
            Item::Node(node) if node.is_element() || node.is_root() => out.push_null(),
            _ => out.push(item.text().as_bytes()),
        }
    }
    Ok(())
}
