//! Strings made of others.

use firesteel_binding::lists::Lists;
use firesteel_binding::rows::{Builder, Read, TextColumn};
use firesteel_binding::text::separated;
use firesteel_binding::{Call, Input, Operand, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};
use firesteel_vector::Vector;

use super::case::push_char;
use super::slice::{byte_range, char_range, split_literal};
use super::{byte_offset, char_count, check_length};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("concat or ||(values...: any)", concat)
        .all_named("concat($*)")
        .doc("Strings, byte strings or arrays end to end. Null if any is.")
        .example("concat('fire', 'steel', 4)", "firesteel4"),
    Function::new("concat_ws(separator: string, values...: array<string>|string) -> string", |call| {
        call.with(batch(concat_ws).sees_nulls())
    })
    .doc("The strings and the elements of the arrays, with `separator` between them. Nulls are left out.")
    .example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"),
    Function::new("elt(index: int, value: any, more...: any)", elt)
        .doc("The value at `index`, counted from 1.")
        .example("elt(2, 'red', 'green')", "green"),
    Function::new("repeat(str: string, times: int) -> string", |call| {
        call.write(|out: &mut Vec<u8>, text: &[u8], times: i32| push_cycled(out, text, text.len() * times.max(0) as usize))
    })
    .doc("`str` so many times over.")
    .example("repeat('ab', 3)", "ababab"),
    Function::new("space(count: int) -> string", |call| call.write(|out: &mut Vec<u8>, count: i32| push_cycled(out, b" ", count.max(0) as usize)))
        .doc("So many spaces.")
        .example("concat('a', space(2), 'b')", "a  b"),
    Function::new("lpad(str: string|binary, len: int, pad?: string|binary)", |call| pad(call, true))
        .doc("`str` cut to `len`, or filled up to it from the left with `pad`: spaces, or for binary zeros, unless given.")
        .example("lpad('7', 3, '0')", "007"),
    Function::new("rpad(str: string|binary, len: int, pad?: string|binary)", |call| pad(call, false))
        .doc("As `lpad`, filling from the right.")
        .example("rpad('ab', 5, 'xy')", "abxyx"),
    Function::new("replace(str: string, search: string, replacement: string = '') -> string", |call| {
        call.write(|out: &mut Vec<u8>, text: &[u8], search: &[u8], replacement: &[u8]| match search {
            [] => out.extend_from_slice(text),
            _ => separated(out, replacement, split_literal(text, search), |out, part| out.extend_from_slice(part)),
        })
    })
    .doc("`str` with each `search` replaced.")
    .example("replace('a.b.c', '.', '::')", "a::b::c"),
    Function::new("overlay(input: string|binary, replace: string|binary, pos: int, len: int = -1) -> input", overlay)
        .doc("`input` with `len` characters from `pos` replaced. Without `len`, as many as the replacement has.")
        .example("overlay('firesteel' PLACING 'wood' FROM 5 FOR 5)", "firewood"),
    Function::new("translate(str: string, from: string, to: string) -> string", translate)
        .doc("Each character of `from` replaced by the one at its place in `to`, or dropped if there is none.")
        .example("translate('1,234.5', '.,', ',')", "1234,5"),
    Function::new("quote(str: string) -> string", |call| {
        call.write(|out: &mut Vec<u8>, text: &[u8]| {
            firesteel_binding::text::enclosed(out, b"''", |out| separated(out, b"\\'", split_literal(text, b"'"), |out, part| out.extend_from_slice(part)));
        })
    })
    .doc("`str` in single quotes, with a backslash ahead of each within it.")
    .example("quote(\"it's\")", "'it\\'s'"),
    Function::new(
        "mask(str: exactly string, upperChar: const exactly string = 'X', lowerChar: const exactly string = 'x', \
         digitChar: const exactly string = 'n', otherChar: const exactly string = NULL) -> string",
        mask,
    )
    .doc("Each character replaced by the one for its class. A class whose replacement is null is kept.")
    .example("mask('Ab-12')", "Xx-nn"),
];

/// Casts the arguments from `first` on to strings, unless all are binary and `setting` does not say otherwise.
fn unify_texts(call: &mut Call<'_>, first: usize, setting: &str) -> Result<()> {
    let types = || call.args[first..].iter().map(Operand::data_type);
    if types().any(DataType::is_nested) {
        return Err(call.mismatch("DATATYPE_MISMATCH.DATA_DIFF_TYPES"));
    }
    let is_binary =
        types().all(|of| *of == DataType::Binary) && types().len() > 0 && !call.settings.flag(setting, false);
    let result = if is_binary { DataType::Binary } else { DataType::String };
    (first..call.args.len()).try_for_each(|position| call.cast(position, &result))?;
    call.returns(result);
    Ok(())
}

fn concat(call: &mut Call<'_>) -> Result<Term> {
    if !call.args.is_empty() && call.args.iter().all(|arg| matches!(arg.data_type(), DataType::Array(_))) {
        return crate::collection::concat_arrays(call);
    }
    unify_texts(call, 0, "spark.sql.function.concatBinaryAsString")?;
    call.with(batch(|input| {
        let parts: Vec<_> = input.args.iter().map(<&[u8]>::column).collect();
        TextColumn::build(input, input.nulls(), |out, row| {
            parts.iter().for_each(|part| out.extend_from_slice(<&[u8]>::get(part, row)))
        })
    }))
}

fn concat_ws(input: Input<'_>) -> Result<Vector> {
    type Text<'a> = Option<&'a [u8]>;
    let source = |(arg, of): (&Vector, &DataType)| match of {
        DataType::Array(_) => {
            let lists = Lists::live(&arg.flatten());
            (Text::column(&lists.elements.clone().into()), Some(lists))
        }
        _ => (Text::column(arg), None),
    };
    let (separators, sources) =
        (<&[u8]>::column(&input.args[0]), input.args.iter().zip(input.types).skip(1).map(source));
    let sources: Vec<_> = sources.collect();
    TextColumn::build(input, input.args[0].nulls(), |out, row| {
        let places = |lists: &Option<Lists>| lists.as_ref().map_or(row..row + 1, |lists| lists.range(row));
        let parts = sources.iter().flat_map(|(texts, lists)| places(lists).filter_map(|at| Text::get(texts, at)));
        separated(out, <&[u8]>::get(&separators, row), parts, |out, part| out.extend_from_slice(part));
    })
}

fn elt(call: &mut Call<'_>) -> Result<Term> {
    unify_texts(call, 1, "spark.sql.function.eltOutputAsString")?;
    let ansi = call.ansi();
    let logic = batch(move |input| {
        let indexes = i64::column(&input.args[0]);
        let values: Vec<_> = input.args[1..].iter().map(Option::<&[u8]>::column).collect();
        TextColumn::build(input, input.args[0].nulls(), |out, row| {
            match usize::try_from(indexes[row] - 1).ok().and_then(|position| values.get(position)) {
                Some(column) => Ok(Option::<&[u8]>::get(column, row).map(|value| out.extend_from_slice(value))),
                None if ansi => Err(Error::new(
                    "INVALID_ARRAY_INDEX",
                    format!("The index {} is outside {} values.", indexes[row], values.len()),
                )),
                None => Ok(None),
            }
        })
    });
    call.with(logic.sees_nulls().making_nulls().failing())
}

/// Appends `len` bytes of `pattern` over and over.
fn push_cycled(out: &mut Vec<u8>, pattern: &[u8], len: usize) -> Result<()> {
    check_length(len)?;
    match pattern {
        [] => {}
        [byte] => out.resize(out.len() + len, *byte),
        _ => (0..len)
            .step_by(pattern.len())
            .for_each(|done| out.extend_from_slice(&pattern[..pattern.len().min(len - done)])),
    }
    Ok(())
}

fn pad(call: &mut Call<'_>, left: bool) -> Result<Term> {
    if call.args.len() == 2 {
        let filler = if call.type_of(0) == DataType::Binary { Value::Binary([0].into()) } else { " ".into() };
        call.args.push(Operand::literal(filler, call.type_of(0)));
    }
    let place = move |out: &mut Vec<u8>, kept: &[u8], filler: &[u8], missing: usize| {
        let (before, after) = if left { (&[][..], kept) } else { (kept, &[][..]) };
        out.extend_from_slice(before);
        push_cycled(out, filler, missing).map(|()| out.extend_from_slice(after))
    };
    if call.type_of(0) == DataType::Binary && call.type_of(2) == DataType::Binary {
        return call.returns(DataType::Binary).write(
            move |out: &mut Vec<u8>, bytes: &[u8], len: i32, filler: &[u8]| {
                let len = len.max(0) as usize;
                place(out, &bytes[..len.min(bytes.len())], filler, len.saturating_sub(bytes.len()))
            },
        );
    }
    [0, 2].into_iter().try_for_each(|position| call.cast(position, &DataType::String))?;
    call.returns(DataType::String).write(move |out: &mut Vec<u8>, text: &str, len: i32, filler: &str| {
        let len = len.max(0) as usize;
        let (missing, filler_chars) = (len.saturating_sub(char_count(text)), char_count(filler).max(1));
        let missing_bytes = missing / filler_chars * filler.len() + byte_offset(filler, missing % filler_chars);
        place(out, &text.as_bytes()[..byte_offset(text, len)], filler.as_bytes(), missing_bytes)
    })
}

fn overlay(call: &mut Call<'_>) -> Result<Term> {
    if call.type_of(0) != call.type_of(1) {
        return Err(call.mismatch("DATATYPE_MISMATCH.DATA_DIFF_TYPES"));
    }
    let splice = |out: &mut Vec<u8>, parts: [&[u8]; 3]| parts.iter().for_each(|part| out.extend_from_slice(part));
    let resume = |pos: i32, len: i32, own_len: usize| pos.wrapping_add(if len >= 0 { len } else { own_len as i32 });
    if call.type_of(0) == DataType::Binary {
        return call.write(move |out: &mut Vec<u8>, bytes: &[u8], new: &[u8], pos: i32, len: i32| {
            splice(
                out,
                [
                    &bytes[byte_range(bytes, 1, pos.wrapping_sub(1))],
                    new,
                    &bytes[byte_range(bytes, resume(pos, len, new.len()), i32::MAX)],
                ],
            );
        });
    }
    call.write(move |out: &mut Vec<u8>, text: &str, new: &str, pos: i32, len: i32| {
        let (head, tail) =
            (char_range(text, 1, pos.wrapping_sub(1)), char_range(text, resume(pos, len, char_count(new)), i32::MAX));
        splice(out, [&text[head], new, &text[tail]].map(str::as_bytes));
    })
}

fn translate(call: &mut Call<'_>) -> Result<Term> {
    call.prepare(&[1, 2], |values| {
        let [from, to] = [0, 1].map(|position| values[position].as_str().unwrap_or_default());
        let replacements = to.chars().map(|c| Some(c).filter(|&c| c != '\0')).chain(std::iter::repeat(None));
        let pairs: Vec<_> = from.chars().zip(replacements).collect();
        let look_up =
            move |c: char| pairs.iter().find(|(known, _)| *known == c).map_or(Some(c), |&(_, replacement)| replacement);
        let ascii: [_; 128] = std::array::from_fn(|byte| look_up(char::from(byte as u8)));
        Ok(firesteel_binding::rows::write(move |out: &mut Vec<u8>, text: &str| {
            text.chars()
                .filter_map(|c| ascii.get(c as usize).copied().unwrap_or_else(|| look_up(c)))
                .for_each(|c| push_char(out, c));
        }))
    })
}

fn mask(call: &mut Call<'_>) -> Result<Term> {
    let replacement = |position| match call.constant(position).and_then(Value::as_str) {
        Some(text) => text.parse::<char>().map(Some).map_err(|_| {
            Error::new(
                "DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE",
                format!("A replacement must be one character, not '{text}'."),
            )
        }),
        None => Ok(None),
    };
    let (upper, lower, digit, other) = (replacement(1)?, replacement(2)?, replacement(3)?, replacement(4)?);
    let logic = firesteel_binding::rows::write(move |out: &mut Vec<u8>, text: &str| {
        for c in text.chars() {
            let replacement = match c {
                _ if c.len_utf16() > 1 => other,
                _ if c.is_uppercase() => upper,
                _ if c.is_lowercase() => lower,
                _ if c.is_numeric() => digit,
                _ => other,
            };
            // Spark masks each half of a surrogate pair.
            (0..replacement.map_or(1, |_| c.len_utf16())).for_each(|_| push_char(out, replacement.unwrap_or(c)));
        }
    });
    let nullable = call.args[0].nullable;
    Ok(Term { nullable, ..call.with(logic.ignoring(&[1, 2, 3, 4]).sees_nulls())? })
}
