//! Functions of regular expressions, in Java's dialect.

mod dialect;
mod matcher;
mod simple;
mod split;
mod table;

use firesteel_binding::rows::{Slice, TextColumn, map, write, write_list};
use firesteel_binding::{Call, Family, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use matcher::Groups;
pub(crate) use matcher::Pattern;

use crate::Function;
use crate::string::{byte_offset, char_count};

pub(crate) const FAMILY: Family = Family { title: "Regular expressions", parts: &[FUNCTIONS, split::FUNCTIONS] };

const FUNCTIONS: &[Function] = &[
    Function::new("rlike or regexp or regexp_like(str: string, regexp: string) -> boolean", |call| {
        with_pattern(call.name_as(&format!("{}($*)", call.name.to_uppercase())), |pattern| {
            let can_fail = pattern.can_fail();
            let logic = map(move |text: &str| pattern.is_found_in(text));
            if can_fail { logic } else { logic.infallible() }
        })
    })
    .doc("Whether some part of `str` matches.")
    .example("'order 66' RLIKE '\\\\d+$'", "true"),
    Function::new("regexp_extract(str: string, regexp: string, idx: int = 1) -> string", |call| {
        with_pattern(call, |pattern| map(move |text: &str, group: i32| extract(&pattern, text, group)))
    })
    .doc("What a group holds in the first match, or with 0 the whole match. Empty if there is none.")
    .example("regexp_extract('id=42;', 'id=([0-9]+)')", "42"),
    Function::new("regexp_extract_all(str: string, regexp: string, idx: int = 1) -> array<string>", |call| {
        with_pattern(call, |pattern| {
            write_list(move |out: &mut TextColumn, text: &str, group: i32| {
                pattern.each_match(text, group != 0, |_, groups| {
                    out.push(&text[groups(checked_group(&pattern, group)?).unwrap_or_default()]);
                    Ok(true)
                })
            })
        })
    })
    .doc("What a group holds in each match.")
    .example("regexp_extract_all('a1 b22', '[a-z]([0-9]+)')", "[\"1\",\"22\"]"),
    Function::new("regexp_substr(str: string, regexp: string) -> string", |call| {
        with_pattern(call, |pattern| {
            map(move |text: &str| Ok(pattern.first(text, 0)?.filter(|found| !found.is_empty()).map(Slice::from)))
        })
    })
    .doc("The first match. Null if there is none, or it is empty.")
    .example("regexp_substr('a1 b22', '[0-9]{2}')", "22"),
    Function::new("regexp_instr(str: string, regexp: string, idx: int = 0) -> int", |call| {
        with_pattern(call, |pattern| {
            map(move |text: &str, _: i32| {
                Ok(pattern.first(text, 0)?.map_or(0, |found| char_count(&text[..found.start]) as i32 + 1))
            })
        })
    })
    .doc("Where the first match starts, counted from 1; 0 if there is none.")
    .example("regexp_instr('a1 b22', 'b[0-9]')", "4"),
    Function::new("regexp_count(str: string, regexp: string) -> int", |call| {
        with_pattern(call, |pattern| {
            map(move |text: &str| {
                let mut count = 0i32;
                let counted = pattern.each_match(text, false, |_, _| {
                    count += 1;
                    Ok(true)
                });
                counted.map(|()| count)
            })
        })
    })
    .doc("The number of matches.")
    .example("regexp_count('a1 b22', '[0-9]')", "3"),
    Function::new(
        "regexp_replace(str: string, regexp: string, rep: string, position: const int = 1) -> string",
        bind_replace,
    )
    .doc("`str` with each match from `position` on replaced. In `rep`, `$1` and `${name}` stand for groups.")
    .example("regexp_replace('2026-03', '([0-9]+)-([0-9]+)', '$2/$1')", "03/2026"),
];

/// The pattern is the second argument.
fn with_pattern(call: &mut Call<'_>, logic: fn(Pattern) -> Logic) -> Result<Term> {
    call.prepare_text(1, move |source| Pattern::new(source).map(logic))
}

fn checked_group(pattern: &Pattern, group: i32) -> Result<usize> {
    usize::try_from(group).ok().filter(|&group| group <= pattern.group_count()).ok_or_else(|| {
        let message = format!("The group must be from 0 to {}, not {group}.", pattern.group_count());
        Error::new("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
    })
}

/// A group that the pattern lacks is an error only if there is a match.
fn extract(pattern: &Pattern, text: &str, group: i32) -> Result<Slice> {
    match checked_group(pattern, group) {
        Ok(group) => Ok(pattern.first(text, group)?.unwrap_or_default().into()),
        Err(error) if pattern.is_found_in(text)? => Err(error),
        Err(_) => Ok(Slice::default()),
    }
}

fn bind_replace(call: &mut Call<'_>) -> Result<Term> {
    if call.constant(3).and_then(|position| position.as_int()).is_some_and(|position| position < 1) {
        return Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The position must be at least 1."));
    }
    with_pattern(call, |pattern| {
        write(move |out: &mut Vec<u8>, text: &str, replacement: &str, position: i32| {
            let (kept, text) = text.split_at(byte_offset(text, position as usize - 1));
            out.extend_from_slice(kept.as_bytes());
            if text.is_empty() && position > 1 {
                return Ok(());
            }
            let (is_plain, mut copied) = (!replacement.bytes().any(|byte| byte == b'$' || byte == b'\\'), 0);
            pattern.each_match(text, !is_plain, |whole, groups| {
                out.extend_from_slice(&text.as_bytes()[copied..whole.start]);
                copied = whole.end;
                if is_plain {
                    out.extend_from_slice(replacement.as_bytes());
                    return Ok(true);
                }
                expand(out, replacement, &pattern, text, groups).map(|()| true).ok_or_else(|| {
                    Error::new(
                        "INVALID_REGEXP_REPLACE",
                        format!("'{replacement}' names no group of the pattern, or ends in a backslash."),
                    )
                })
            })?;
            out.extend_from_slice(&text.as_bytes()[copied..]);
            Ok(())
        })
    })
}

fn expand(out: &mut Vec<u8>, mut replacement: &str, pattern: &Pattern, text: &str, groups: Groups<'_>) -> Option<()> {
    while let Some(special) = replacement.find(['$', '\\']) {
        out.extend_from_slice(&replacement.as_bytes()[..special]);
        let rest = &replacement[special + 1..];
        let (inserted, length) = if replacement[special..].starts_with('\\') {
            let length = rest.chars().next()?.len_utf8();
            (&rest[..length], length)
        } else {
            let (group, length) = group_reference(rest, pattern)?;
            (&text[groups(group).unwrap_or_default()], length)
        };
        out.extend_from_slice(inserted.as_bytes());
        replacement = &rest[length..];
    }
    out.extend_from_slice(replacement.as_bytes());
    Some(())
}

/// The group that `text` names after a `$`, and the length of the name. A number has as many digits as make a group.
fn group_reference(text: &str, pattern: &Pattern) -> Option<(usize, usize)> {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((pattern.group_named(name)?, name.len() + 2));
    }
    let numbers = text.bytes().take_while(u8::is_ascii_digit).scan(0, |number, digit| {
        *number = *number * 10 + usize::from(digit - b'0');
        Some(*number)
    });
    numbers.take_while(|&group| group <= pattern.group_count()).zip(1..).last()
}
