//! Letter case.

use firesteel_binding::Logic;
use firesteel_binding::rows::write;

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("lower or lcase(str: string) -> string", |call| call.with(lower()))
        .doc("In lower case.")
        .example("lower('ÉCOLE')", "école"),
    Function::new("upper or ucase(str: string) -> string", |call| {
        call.write(|out: &mut Vec<u8>, text: &str| convert(out, text, u8::to_ascii_uppercase, char::to_uppercase))
    })
    .doc("In upper case.")
    .example("upper('straße')", "STRASSE"),
    Function::new("initcap(str: string) -> string", |call| call.write(initcap))
        .doc("In lower case, but for the first letter after each space.")
        .example("initcap('jean-luc PICARD')", "Jean-luc Picard"),
];

pub(super) fn lower() -> Logic {
    write(|out: &mut Vec<u8>, text: &str| match !text.is_ascii() && text.contains('Σ') {
        // The one letter whose lower case depends on its neighbours.
        true => out.extend_from_slice(text.to_lowercase().as_bytes()),
        false => convert(out, text, u8::to_ascii_lowercase, char::to_lowercase),
    })
}

/// Runs of ASCII are converted as bytes, many at a time.
#[inline]
fn convert<I: Iterator<Item = char>>(
    out: &mut Vec<u8>,
    mut text: &str,
    ascii: impl Fn(&u8) -> u8,
    other: impl Fn(char) -> I,
) {
    let mut ascii_run = if text.is_ascii() { text.len() } else { 0 };
    loop {
        out.extend(text.as_bytes()[..ascii_run].iter().map(&ascii));
        let mut rest = text[ascii_run..].chars();
        let Some(next) = rest.next() else { return };
        other(next).for_each(|c| push_char(out, c));
        text = rest.as_str();
        ascii_run = text.bytes().take_while(u8::is_ascii).count();
    }
}

fn initcap(out: &mut Vec<u8>, text: &str) {
    let mut starts_word = true;
    for c in text.chars() {
        if c.is_ascii() {
            out.push(if starts_word { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() } as u8);
        } else if starts_word {
            let mut upper = c.to_uppercase();
            upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)).for_each(|c| push_char(out, c));
        } else {
            c.to_lowercase().for_each(|c| push_char(out, c));
        }
        starts_word = c == ' ';
    }
}

#[inline]
pub(crate) fn push_char(out: &mut Vec<u8>, c: char) {
    if c.is_ascii() { out.push(c as u8) } else { out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()) }
}
