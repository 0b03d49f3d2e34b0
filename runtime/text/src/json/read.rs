//! From JSON values to typed columns.

use std::borrow::Cow;

use arrow_array::{ArrayRef, StringViewArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use base64::Engine;
use firesteel_diagnostic::{Result, recurse};
use firesteel_scalars::number;
use firesteel_types::{DataType, Field, Settings};
use firesteel_vector::{list_array, map_array, struct_array};
use foldhash::HashMap;

use super::syntax::{Kind, elements, kind, members, members_with, skip_space, unquote};
use crate::column::{Spelling, convert};
use crate::{Datetimes, Options};

type Cell<'a> = Option<&'a [u8]>;

#[derive(Clone, Debug)]
pub struct Reader {
    pub(super) datetimes: Datetimes,
    pub(super) primitives_as_string: bool,
    pub(super) prefers_decimal: bool,
    pub(super) infers_timestamp: bool,
    /// As in Hive's JsonSerDe.
    keys_in_any_case: bool,
}

/// A value that was read as null because it is not of its type, or is not JSON.
#[derive(Debug)]
pub struct Misfit<'a> {
    pub row: usize,
    /// The struct fields that lead to the value, innermost first.
    pub path: Vec<&'a str>,
    pub text: &'a [u8],
    /// `None` if the text is malformed.
    pub expected: Option<&'a DataType>,
}

impl Reader {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse_unless_default(&[
            ("allowComments", "false"),
            ("allowUnquotedFieldNames", "false"),
            ("allowSingleQuotes", "true"),
            ("allowNumericLeadingZeros", "false"),
            ("allowNonNumericNumbers", "true"),
            ("allowBackslashEscapingAnyCharacter", "false"),
            ("dropFieldIfAllNull", "false"),
            ("locale", "en-US"),
        ])?;
        Ok(Self {
            datetimes: Datetimes::new(options, settings)?,
            primitives_as_string: options.flag("primitivesAsString", false)?,
            prefers_decimal: options.flag("prefersDecimal", false)?,
            infers_timestamp: options.flag("inferTimestamp", false)?,
            keys_in_any_case: options.flag("firesteel.keysInAnyCase", false)?,
        })
    }

    /// Each of `values` is one whole value, as [`split_value`](super::syntax::split_value) gives it. A field that does
    /// not fit is null within its struct; an element or map value that does not fit makes its whole collection null.
    pub fn read<'a>(&self, values: &[Cell<'a>], data_type: &'a DataType, misfits: &mut Vec<Misfit<'a>>) -> ArrayRef {
        let values: Vec<_> = values.iter().map(|value| value.filter(|value| kind(value) != Kind::Null)).collect();
        let mut misfit = |row: usize| {
            misfits.push(Misfit {
                row,
                path: Vec::new(),
                text: values[row].unwrap_or_default(),
                expected: Some(data_type),
            })
        };
        let container = match data_type {
            DataType::Array(_) => Kind::Array,
            DataType::Map(_) | DataType::Struct(_) => Kind::Object,
            _ => {
                let mut rows = Vec::new();
                let column = convert(&values, data_type, self, &mut rows);
                rows.into_iter().for_each(misfit);
                return column;
            }
        };
        let mut fitting = values.clone();
        for (row, value) in fitting.iter_mut().enumerate() {
            value.take_if(|value| kind(value) != container).inspect(|_| misfit(row));
        }
        recurse(|| match data_type {
            DataType::Struct(fields) => {
                let columns = self.read_objects(&fitting, &fields.iter().collect::<Vec<_>>(), misfits);
                struct_array(columns, values.len(), nulls(fitting.iter().map(Option::is_some)))
            }
            _ => self.read_collections(&fitting, data_type, misfits),
        })
    }

    /// A column for each of `fields`. The objects need not have been checked: one that is malformed, or has anything
    /// but white space after it, gives a row of nulls and a misfit.
    pub fn read_objects<'a>(
        &self,
        objects: &[Cell<'a>],
        fields: &[&'a Field],
        misfits: &mut Vec<Misfit<'a>>,
    ) -> Vec<ArrayRef> {
        let positions: HashMap<_, _> =
            fields.iter().enumerate().map(|(position, field)| (field.name.as_bytes(), position)).collect();
        let mut columns = vec![vec![None; objects.len()]; fields.len()];
        // Objects mostly have the keys of the one before, in the same order, which spares the search and the lookup.
        let mut last_keys: Vec<KnownKey<'_>> = Vec::new();
        for (row, text) in objects.iter().enumerate().filter_map(|(row, text)| Some((row, (*text)?))) {
            let rest = members_with(
                text,
                &mut (&mut last_keys, 0),
                |(keys, index), text| keys.get(*index)?.length_at(text),
                |(keys, index), new_key, value| {
                    if let Some(key) = new_key {
                        keys.truncate(*index);
                        let name = unquote(key);
                        let in_any_case = || {
                            fields.iter().position(|field| {
                                self.keys_in_any_case && field.name.as_bytes().eq_ignore_ascii_case(&name)
                            })
                        };
                        keys.push(KnownKey::new(key, positions.get(&*name).copied().or_else(in_any_case)));
                    }
                    if let Some(position) = keys[*index].position {
                        columns[position][row] = Some(value);
                    }
                    *index += 1;
                },
            );
            if rest.is_none() {
                columns.iter_mut().for_each(|column| column[row] = None);
            }
            if rest.is_none_or(|rest| !skip_space(rest).is_empty()) {
                misfits.push(Misfit { row, path: Vec::new(), text, expected: None });
            }
        }
        let read = |(values, field): (&Vec<Cell<'a>>, &&'a Field)| {
            let before = misfits.len();
            let column = self.read(values, &field.data_type, misfits);
            misfits[before..].iter_mut().for_each(|misfit| misfit.path.push(&field.name));
            column
        };
        columns.iter().zip(fields).map(read).collect()
    }

    fn read_collections<'a>(
        &self,
        values: &[Cell<'a>],
        data_type: &'a DataType,
        misfits: &mut Vec<Misfit<'a>>,
    ) -> ArrayRef {
        let (mut keys, mut items, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        for value in values {
            value.and_then(|value| match data_type {
                DataType::Array(_) => elements(value, |item| items.push(Some(item))),
                _ => members(value, |key, item| {
                    keys.push(unquote(key));
                    items.push(Some(item));
                }),
            });
            offsets.push(items.len() as i32);
        }
        let item_type = match data_type {
            DataType::Array(array) => &array.element,
            DataType::Map(map) => &map.value,
            _ => unreachable!("only arrays and maps are collections"),
        };
        let before = misfits.len();
        let items = self.read(&items, item_type, misfits);
        let mut is_valid: Vec<_> = values.iter().map(Option::is_some).collect();
        for misfit in &mut misfits[before..] {
            misfit.row = offsets.partition_point(|&start| start as usize <= misfit.row) - 1;
            is_valid[misfit.row] &= !misfit.path.is_empty();
        }
        let (offsets, nulls) = (OffsetBuffer::new(offsets.into()), nulls(is_valid.into_iter()));
        if let DataType::Array(_) = data_type {
            return list_array(offsets, items, nulls);
        }
        let keys = StringViewArray::from_iter_values(keys.iter().map(|key| String::from_utf8_lossy(key)));
        map_array(offsets, std::sync::Arc::new(keys), items, nulls)
    }
}

/// A key with its quotes, and the column that it fills.
struct KnownKey<'a> {
    key: &'a [u8],
    /// Its first sixteen bytes, and which bits of them it has.
    head: u128,
    head_mask: u128,
    position: Option<usize>,
}

impl<'a> KnownKey<'a> {
    fn new(key: &'a [u8], position: Option<usize>) -> Self {
        let head = key.iter().take(16).rfold(0, |head, &byte| head << 8 | u128::from(byte));
        Self { key, head, head_mask: u128::MAX >> (8 * 16_usize.saturating_sub(key.len())), position }
    }

    /// Its length, if `text` starts with it.
    #[inline(always)]
    fn length_at(&self, text: &[u8]) -> Option<usize> {
        let is_same = match text.first_chunk().filter(|_| self.key.len() <= 16) {
            Some(head) => u128::from_le_bytes(*head) & self.head_mask == self.head,
            None => text.starts_with(self.key),
        };
        is_same.then_some(self.key.len())
    }
}

fn nulls(is_valid: impl Iterator<Item = bool>) -> Option<NullBuffer> {
    Some(is_valid.collect::<NullBuffer>()).filter(|nulls| nulls.null_count() > 0)
}

#[inline(always)]
fn string(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    (kind(value) == Kind::String).then(|| unquote(value))
}

/// The text of a number, or of a word for one, which may be quoted.
fn floating(value: &[u8]) -> Option<&[u8]> {
    match string(value).as_deref().unwrap_or(value) {
        b"NaN" => Some(b"NaN"),
        b"Infinity" | b"+Infinity" | b"+INF" => Some(b"Infinity"),
        b"-Infinity" | b"-INF" => Some(b"-Infinity"),
        _ => (kind(value) == Kind::Number).then_some(value),
    }
}

impl Spelling for Reader {
    fn boolean(&self, value: &[u8]) -> Option<bool> {
        (kind(value) == Kind::Boolean).then(|| value[0] == b't')
    }

    fn integer(&self, value: &[u8]) -> Option<i64> {
        number::parse_long(value, false)
    }

    fn double(&self, value: &[u8]) -> Option<f64> {
        number::parse_double(floating(value)?)
    }

    fn float(&self, value: &[u8]) -> Option<f32> {
        number::parse_float(floating(value)?)
    }

    fn date(&self, value: &[u8]) -> Option<i32> {
        self.datetimes.date(&string(value)?)
    }

    /// A number is seconds since the epoch.
    fn timestamp(&self, value: &[u8]) -> Option<i64> {
        string(value)
            .map_or_else(|| self.integer(value)?.checked_mul(1_000_000), |text| self.datetimes.timestamp(&text))
    }

    fn timestamp_ntz(&self, value: &[u8]) -> Option<i64> {
        self.datetimes.timestamp_ntz(&string(value)?)
    }

    /// Any other value is kept as it was written.
    #[inline]
    fn text<'a>(&self, value: &'a [u8]) -> Cow<'a, [u8]> {
        string(value).unwrap_or(value.into())
    }

    fn binary<'a>(&self, value: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        base64::prelude::BASE64_STANDARD.decode(string(value)?).ok().map(Cow::Owned)
    }
}
