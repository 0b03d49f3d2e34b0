//! Syntax trees to text that parses to the same trees. `{}` gives one line, and `{:#}` a line for each clause.

mod definition;
mod expr;
mod query;
mod script;
mod statement;

use std::fmt;

use crate::ast::{Buckets, Expr, Ident, ObjectName, Query, Statement, Type};

trait Print {
    fn print(&self, out: &mut Printer);
}

struct Printer {
    text: String,
    /// `None` keeps everything on one line.
    indent: Option<usize>,
}

/// Prints each part in turn.
macro_rules! put {
    ($out:expr, $($part:expr),+) => {{ $($crate::print::Print::print(&$part, $out);)+ }};
}
use put;

macro_rules! display {
    ($($node:ty),*) => {$(
        impl fmt::Display for $node {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut out = Printer { text: String::new(), indent: f.alternate().then_some(0) };
                self.print(&mut out);
                f.write_str(&out.text)
            }
        }
    )*};
}

display!(Statement, Query, Expr, Type, ObjectName, Buckets);

/// A name, in backquotes if it needs them.
pub fn sql_name(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_word = is_plain && crate::lexer::tokens(name).next().is_some_and(|token| token.kind.is_name());
    if is_word { name.into() } else { backquoted(name) }
}

fn backquoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A string literal.
pub fn sql_string(value: &str) -> String {
    let mut text = String::from("'");
    for c in value.chars() {
        match c {
            '\'' | '\\' => text.extend(['\\', c]),
            '\n' => text.push_str("\\n"),
            '\t' => text.push_str("\\t"),
            // Otherwise a script would take it for the start of a variable.
            '{' if text.ends_with('$') => text.push_str("\\{"),
            c if c.is_control() => text.push_str(&format!("\\u{:04X}", u32::from(c))),
            c => text.push(c),
        }
    }
    text + "'"
}

/// A new line, or a space.
struct Line;

/// On lines of its own, one level in. On one line, nothing is added around it.
struct Indented<T>(T);

/// Printed only if the condition holds.
struct If<T>(bool, T);

/// A prefix and a value, or nothing if the value is absent or empty.
struct After<P, T>(P, T);

struct Parens<T>(T);

/// As a string literal.
struct Text<T>(T);

struct Dotted<'a>(&'a [Ident]);

/// Anything that `Display` prints as SQL, such as a number.
struct Plain<T>(T);

/// Items with a separator between them. A slice alone has commas.
struct Joined<I>(&'static str, I);

impl Print for Line {
    fn print(&self, out: &mut Printer) {
        match out.indent {
            Some(indent) => out.text.extend(["\n"].into_iter().chain(std::iter::repeat_n("  ", indent))),
            None => out.text.push(' '),
        }
    }
}

impl<T: Print> Print for Indented<T> {
    fn print(&self, out: &mut Printer) {
        let Some(indent) = out.indent else { return self.0.print(out) };
        out.indent = Some(indent + 1);
        put!(out, Line, self.0);
        out.indent = Some(indent);
        put!(out, Line);
    }
}

impl<T: Print> Print for If<T> {
    fn print(&self, out: &mut Printer) {
        if self.0 {
            self.1.print(out);
        }
    }
}

impl<P: Print, T: Print> Print for After<P, T> {
    fn print(&self, out: &mut Printer) {
        let start = out.text.len();
        self.0.print(out);
        let value = out.text.len();
        self.1.print(out);
        if matches!(&out.text[value..], "" | "()") {
            out.text.truncate(start);
        }
    }
}

impl<T: Print> Print for Parens<T> {
    fn print(&self, out: &mut Printer) {
        put!(out, "(", self.0, ")");
    }
}

impl<T: AsRef<str>> Print for Text<T> {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(&sql_string(self.0.as_ref()));
    }
}

/// A string literal, if there is one.
fn text(value: &Option<String>) -> Option<Text<&String>> {
    value.as_ref().map(Text)
}

impl Print for Dotted<'_> {
    fn print(&self, out: &mut Printer) {
        Joined(".", self.0.iter()).print(out);
    }
}

fn names(names: &[Vec<Ident>]) -> impl Print {
    Joined(", ", names.iter().map(|name| Dotted(name)))
}

impl<T: fmt::Display> Print for Plain<T> {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(&self.0.to_string());
    }
}

impl<I: Iterator<Item: Print> + Clone> Print for Joined<I> {
    fn print(&self, out: &mut Printer) {
        for (at, item) in self.1.clone().enumerate() {
            put!(out, If(at > 0, self.0), item);
        }
    }
}

impl Print for str {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(self);
    }
}

impl<T: Print> Print for Vec<T> {
    fn print(&self, out: &mut Printer) {
        Joined(", ", self.iter()).print(out);
    }
}

impl<T: Print> Print for Option<T> {
    fn print(&self, out: &mut Printer) {
        self.iter().for_each(|value| value.print(out));
    }
}

impl<T: Print + ?Sized> Print for &T {
    fn print(&self, out: &mut Printer) {
        (**self).print(out);
    }
}

impl<T: Print> Print for Box<T> {
    fn print(&self, out: &mut Printer) {
        (**self).print(out);
    }
}

impl<A: Print, B: Print> Print for (A, B) {
    fn print(&self, out: &mut Printer) {
        put!(out, self.0, self.1);
    }
}

impl<A: Print, B: Print, C: Print> Print for (A, B, C) {
    fn print(&self, out: &mut Printer) {
        put!(out, self.0, self.1, self.2);
    }
}

impl Print for Ident {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(&if self.quoted { backquoted(&self.text) } else { sql_name(&self.text) });
    }
}

impl Print for ObjectName {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Parts(parts) => put!(out, Dotted(parts)),
            Self::Computed(name) => put!(out, "IDENTIFIER", Parens(name)),
        }
    }
}
