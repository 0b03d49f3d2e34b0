//! Numbers and codes that describe a string.

use firesteel_binding::rows::{collect, map};
use firesteel_binding::{Logic, batch};
use firesteel_types::DataType;
use firesteel_vector::as_binary_views;

use super::case::push_char;
use super::slice::find;
use super::{byte_offset, char_count};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("length or len or char_length or character_length(str: string|binary) -> int", |call| {
        match call.type_of(0) {
            DataType::Binary => call.with(byte_length(1)),
            _ => call.map(|text: &str| char_count(text) as i32),
        }
    })
    .doc("The characters of a string, or the bytes of a binary.")
    .example("length('héllo')", "5"),
    Function::new("octet_length(str: string|binary) -> int", |call| call.with(byte_length(1)))
        .doc("The bytes, in UTF-8.")
        .example("octet_length('héllo')", "6"),
    Function::new("bit_length(str: string|binary) -> int", |call| call.with(byte_length(8)))
        .doc("Eight times the bytes.")
        .example("bit_length('é')", "16"),
    Function::new("instr(str: string, part: string) -> int", |call| {
        call.map(|text: &str, part: &str| locate(part, text, 1))
    })
    .doc("Where `part` first starts, counted from 1; 0 if nowhere.")
    .example("instr('héllo', 'l')", "3"),
    Function::new("locate or position(part: string, str: string, start: int = 1) -> int", |call| {
        call.map(|part: Option<&str>, text: Option<&str>, start: Option<i32>| {
            start.map_or(Some(0), |start| Some(locate(part?, text?, start)))
        })
    })
    .doc("As `instr`, searching from `start` on.")
    .example("locate('l', 'héllo', 4)", "4"),
    Function::new("find_in_set(item: string, list: string) -> int", |call| {
        call.map(|item: &str, list: &str| {
            list.split(',').position(|known| known == item).map_or(0, |position| position as i32 + 1)
        })
    })
    .doc("The place of `item` in a list with commas, counted from 1; 0 if it is not there.")
    .example("find_in_set('b', 'a,b,c')", "2"),
    Function::new("ascii(str: string) -> int", |call| {
        call.map(|text: &str| text.chars().next().map_or(0, |first| first as i32))
    })
    .doc("The code point of the first character; 0 for none.")
    .example("ascii('A')", "65"),
    Function::new("chr or char(code: bigint) -> string", |call| {
        call.write(|out: &mut Vec<u8>, code: i64| {
            if code >= 0 {
                push_char(out, char::from(code as u8))
            }
        })
    })
    .doc("The character whose code point is `code` modulo 256. Empty if `code` is negative.")
    .example("chr(233)", "é"),
    Function::new("levenshtein(a: string, b: string, threshold?: int) -> int", |call| match call.args.len() {
        2 => call.map(levenshtein),
        _ => call.with(map(|a: &str, b: &str, threshold: i32| {
            Some(levenshtein(a, b)).filter(|&edits| edits <= threshold).unwrap_or(-1)
        })),
    })
    .doc("The fewest insertions, deletions and replacements that turn one into the other; -1 if more than `threshold`.")
    .example("levenshtein('flint', 'print')", "2"),
    Function::new("soundex(name: exactly string) -> string", |call| call.write(soundex))
        .doc("The Soundex code. A string that does not start with a letter is left as it is.")
        .example("soundex('Ashcraft')", "A261"),
    Function::new("luhn_check(digits: string) -> boolean", |call| call.map(luhn_check))
        .doc("Whether the string is all digits and has a valid Luhn check digit.")
        .example("luhn_check('4242424242424242')", "true"),
];

fn byte_length(factor: i32) -> Logic {
    batch(move |input| {
        let views = as_binary_views(&input.array(0)).map(|bytes| bytes.views().clone()).unwrap_or_default();
        collect(input, input.nulls(), |row| (views[row] as i32).wrapping_mul(factor))
    })
}

#[inline]
fn locate(part: &str, text: &str, start: i32) -> i32 {
    if start < 1 || part.is_empty() {
        return i32::from(start >= 1);
    }
    let rest = &text[byte_offset(text, start as usize - 1)..];
    find(rest.as_bytes(), part.as_bytes()).map_or(0, |at| start + char_count(&rest[..at]) as i32)
}

fn levenshtein(a: &str, b: &str) -> i32 {
    let mut distances: Vec<i32> = (1..).take(char_count(b)).collect();
    let mut result = distances.len() as i32;
    for (row, from) in a.chars().enumerate() {
        let mut diagonal = row as i32;
        result = diagonal + 1;
        for (above, to) in distances.iter_mut().zip(b.chars()) {
            result = (diagonal + i32::from(from != to)).min(*above + 1).min(result + 1);
            diagonal = std::mem::replace(above, result);
        }
    }
    result
}

fn soundex(out: &mut Vec<u8>, name: &[u8]) {
    /// For A to Z. A vowel, 0, parts two letters of one code; H and W, 7, do not.
    const CODES: &[u8; 26] = b"01230127022455012623017202";
    let code = |byte: &u8| {
        if byte.is_ascii_alphabetic() { CODES[usize::from(byte.to_ascii_uppercase() - b'A')] } else { b'0' }
    };
    let Some(first) = name.first().filter(|first| first.is_ascii_alphabetic()) else {
        return out.extend_from_slice(name);
    };
    let mut last = code(first);
    let sounds = name[1..].iter().map(code).filter(|&code| code != b'7');
    let digits = sounds.filter(|&code| std::mem::replace(&mut last, code) != code && code != b'0');
    out.push(first.to_ascii_uppercase());
    out.extend(digits.chain([b'0'; 3]).take(3));
}

fn luhn_check(digits: &[u8]) -> bool {
    let weighted = |(place, digit): (usize, &u8)| {
        let value = usize::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    };
    !digits.is_empty()
        && digits.iter().all(u8::is_ascii_digit)
        && digits.iter().rev().enumerate().map(weighted).sum::<usize>() % 10 == 0
}
