//! Picking values out of JSON text.

use arrow_buffer::OffsetBuffer;
use firesteel_binding::rows::{Builder, Read, TextColumn, write};
use firesteel_binding::text::enclosed;
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Result, recurse};
use firesteel_scalars::number::{parse_double, write_double};
use firesteel_text::json::syntax::{Kind, elements, kind, members, skip_space, split_value, unquote};
use firesteel_text::json::write_string;
use firesteel_types::{DataType, Field};
use firesteel_vector::{Vector, list_array, struct_array};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("get_json_object(json: exactly string, path: exactly string) -> string", |call| {
        call.prepare_text(1, |path| {
            let steps = parse_path(path);
            Ok(write(move |out: &mut Vec<u8>, json: &[u8]| {
                let (steps, json, start) = (steps.as_ref()?, skip_space(json), out.len());
                let value = if let Some(Step::Key(_)) = steps.first() { json } else { split_value(json)?.0 };
                Selection { out, start }.follow(value, steps, Style::Raw)?.then_some(())
            }))
        })
    })
    .doc("What a path of `$`, `.key`, `['key']`, `[0]` and `[*]` leads to: a string bare, and anything else as JSON.")
    .example("get_json_object('{\"a\": [{\"b\": \"x\"}, {\"b\": 2}]}', '$.a[*].b')", "[\"x\",2]"),
    Function::new("json_tuple(json: any, key: any, more...: any)", json_tuple)
        .doc("A generator of one row, with a column for each key's value in a JSON object.")
        .example("(SELECT c1 FROM (SELECT json_tuple('{\"a\": 1, \"b\": \"x\"}', 'a', 'b')))", "x"),
];

enum Step {
    Key(String),
    Index(usize),
    Each,
}

/// `None` for a path that can match nothing.
fn parse_path(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let (step, after) = if let Some(named) = rest.strip_prefix('.') {
            let (name, after) = named.split_at(named.find(['.', '[']).unwrap_or(named.len()));
            (
                Step::Key(Some(name.trim_start()).filter(|name| !name.is_empty() && !name.starts_with('*'))?.into()),
                after,
            )
        } else if let Some(quoted) = rest.strip_prefix("['") {
            let (name, after) = quoted
                .split_once("']")
                .filter(|(name, _)| !matches!(*name, "" | "*") && !name.contains(['\'', '?']))?;
            (Step::Key(name.trim_start().into()), after)
        } else {
            let (index, after) = rest.strip_prefix('[')?.split_once(']')?;
            (if index == "*" { Step::Each } else { Step::Index(index.trim_start().parse().ok()?) }, after)
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A string is written bare.
    Raw,
    Quoted,
    /// The elements of an array are written in its place.
    Flattened,
}

/// Writes what a path selects, as one value or as the elements of the array that is open.
struct Selection<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

impl Selection<'_> {
    fn separate(&mut self) {
        if self.out[self.start..].last().is_some_and(|&last| last != b'[') {
            self.out.push(b',');
        }
    }

    /// Whether anything matched; `None` if `value` proves malformed.
    fn follow(&mut self, value: &[u8], steps: &[Step], style: Style) -> Option<bool> {
        match (kind(value), steps) {
            (Kind::String, []) if style == Style::Raw => self.out.extend_from_slice(&unquote(value)),
            (Kind::Array, []) if style == Style::Flattened => return Some(self.each(value, steps, style)? > 0),
            (_, []) => {
                self.separate();
                write_compact(self.out, value);
            }
            (Kind::Object, [Step::Key(name), rest @ ..]) => {
                let mut found = Some(false);
                members(value, |key, member| {
                    if found == Some(false) && kind(member) != Kind::Null && is_key(key, name) {
                        found = self.follow(member, rest, style);
                    }
                })?;
                return found;
            }
            (Kind::Array, [Step::Index(index), rest @ ..]) => {
                let (mut chosen, mut positions) = (None, 0..);
                elements(value, |element| chosen = (positions.next() == Some(*index)).then_some(element).or(chosen))?;
                let style = if let [Step::Each, ..] = rest { Style::Quoted } else { style };
                return chosen.map_or(Some(false), |element| self.follow(element, rest, style));
            }
            (Kind::Array, [Step::Each, Step::Each, rest @ ..]) => {
                return Some(self.listed(value, rest, Style::Flattened)? > 0);
            }
            (Kind::Array, [Step::Each, rest @ ..]) if style == Style::Quoted => {
                return Some(self.listed(value, rest, style)? > 0);
            }
            (Kind::Array, [Step::Each, rest @ ..]) => return self.listed_if_several(value, rest, style),
            _ => return Some(false),
        }
        Some(true)
    }

    /// How many elements of `array` match.
    fn each(&mut self, array: &[u8], steps: &[Step], style: Style) -> Option<usize> {
        let mut count = 0;
        recurse(|| elements(array, |element| count += usize::from(self.follow(element, steps, style) == Some(true))))?;
        Some(count)
    }

    fn listed(&mut self, array: &[u8], steps: &[Step], style: Style) -> Option<usize> {
        self.separate();
        self.out.push(b'[');
        self.each(array, steps, style).inspect(|_| self.out.push(b']'))
    }

    fn listed_if_several(&mut self, array: &[u8], steps: &[Step], style: Style) -> Option<bool> {
        let before = self.out.len();
        let count = self.listed(array, steps, if style == Style::Raw { Style::Quoted } else { style })?;
        match count {
            0 => self.out.truncate(before),
            1 => {
                self.out.pop();
                self.out.remove(before + usize::from(self.out[before] == b','));
            }
            _ => {}
        }
        Some(count > 0)
    }
}

/// Most keys are told apart by their first byte, before any escape is looked for.
#[inline]
fn is_key(quoted: &[u8], name: &str) -> bool {
    (Some(&quoted[1]) == name.as_bytes().first() || quoted[1] == b'\\') && *unquote(quoted) == *name.as_bytes()
}

/// Writes a well-formed value as Jackson copies it: no spaces, its own escapes, and fractions as doubles.
fn write_compact(out: &mut Vec<u8>, value: &[u8]) {
    let start = out.len() + 1;
    let separate = |out: &mut Vec<u8>| out.extend((out.len() > start).then_some(b','));
    match kind(value) {
        Kind::String => write_string(out, &unquote(value)),
        Kind::Number if value.iter().any(|byte| b".eE".contains(byte)) => {
            write_double(out, parse_double(value).unwrap_or(f64::NAN))
        }
        Kind::Array => enclosed(out, b"[]", |out| {
            elements(value, |element| {
                separate(out);
                recurse(|| write_compact(out, element));
            });
        }),
        Kind::Object => enclosed(out, b"{}", |out| {
            members(value, |key, member| {
                separate(out);
                write_string(out, &unquote(key));
                out.push(b':');
                recurse(|| write_compact(out, member));
            });
        }),
        _ => out.extend_from_slice(value),
    }
}

/// An array of one struct, which the resolver makes the generator's row of.
fn json_tuple(call: &mut Call<'_>) -> Result<Term> {
    if call.args.iter().any(|arg| *arg.data_type() != DataType::String) {
        return Err(call.mismatch("DATATYPE_MISMATCH.NON_STRING_TYPE"));
    }
    let fields = (0..call.args.len() - 1).map(|position| Field::new(format!("c{position}"), DataType::String, true));
    call.returns(DataType::array(DataType::Struct(fields.collect()), false)).with(batch(tuples).never_null())
}

fn tuples(input: Input<'_>) -> Result<Vector> {
    type Text<'a> = Option<&'a [u8]>;
    let (texts, keys): (_, Vec<_>) = (Text::column(&input.args[0]), input.args[1..].iter().map(Text::column).collect());
    let (mut columns, mut found) = (vec![TextColumn::default(); keys.len()], vec![None; keys.len()]);
    for row in 0..input.rows {
        let is_whole = Text::get(&texts, row).and_then(|json| {
            members(skip_space(json), |key, value| {
                let key = unquote(key);
                let wanted = keys.iter().zip(&mut found).filter(|(wanted, _)| Text::get(wanted, row) == Some(&key));
                wanted.filter(|_| kind(value) != Kind::Null).for_each(|(_, slot)| *slot = Some(value));
            })
        });
        for (column, value) in columns.iter_mut().zip(&mut found) {
            match value.take().filter(|_| is_whole.is_some()) {
                None => column.push_null(),
                Some(string) if kind(string) == Kind::String => column.push(&unquote(string)),
                Some(other) => {
                    write_compact(column.out(), other);
                    column.end_row(true);
                }
            }
        }
    }
    let columns = columns.into_iter().map(|column| column.into_array(None, &DataType::String)).collect();
    Ok(list_array(OffsetBuffer::from_repeated_length(1, input.rows), struct_array(columns, input.rows, None), None)
        .into())
}
