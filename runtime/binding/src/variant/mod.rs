//! `VARIANT` values, as columns hold them.
//!
//! A value is a tag and a payload. That of an array is its elements, and that of an object its keys and values in the
//! order of the keys, each after its length in four bytes. This form stays in memory: it is not Parquet's.

mod shape;
mod write;

use firesteel_types::DataType;
pub use shape::Shape;
pub use write::{encoder, write_json};

#[derive(Clone, Copy, Debug)]
pub enum Variant<'a> {
    Null,
    Boolean(bool),
    Long(i64),
    Double(f64),
    Float(f32),
    Decimal(i128, u8),
    String(&'a [u8]),
    Binary(&'a [u8]),
    Date(i32),
    Timestamp(i64),
    TimestampNtz(i64),
    Array(Parts<'a>),
    Object(Parts<'a>),
}

/// Byte strings, each after its length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts<'a>(&'a [u8]);

impl<'a> Iterator for Parts<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let part;
        (part, self.0) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(part)
    }
}

impl<'a> Parts<'a> {
    /// An object's keys and values.
    pub fn members(mut self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        std::iter::from_fn(move || Some((self.next()?, self.next()?)))
    }

    /// Appends what `write` does as one more part of the array or object that is open.
    pub fn push<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = out.len();
        out.extend_from_slice(&[0; 4]);
        let result = write(out);
        let length = (out.len() - start - 4) as u32;
        out[start..start + 4].copy_from_slice(&length.to_le_bytes());
        result
    }
}

impl<'a> Variant<'a> {
    pub fn read(bytes: &'a [u8]) -> Self {
        fn fixed<const N: usize>(payload: &[u8]) -> [u8; N] {
            payload.first_chunk().copied().unwrap_or([0; N])
        }
        let Some((&tag, payload)) = bytes.split_first() else { return Self::Null };
        match tag {
            b't' | b'f' => Self::Boolean(tag == b't'),
            b'L' => Self::Long(i64::from_le_bytes(fixed(payload))),
            b'D' => Self::Double(f64::from_le_bytes(fixed(payload))),
            b'F' => Self::Float(f32::from_le_bytes(fixed(payload))),
            b'.' => Self::Decimal(i128::from_le_bytes(fixed(payload)), payload.last().copied().unwrap_or(0)),
            b'"' => Self::String(payload),
            b'X' => Self::Binary(payload),
            b'd' => Self::Date(i32::from_le_bytes(fixed(payload))),
            b'Z' => Self::Timestamp(i64::from_le_bytes(fixed(payload))),
            b'T' => Self::TimestampNtz(i64::from_le_bytes(fixed(payload))),
            b'[' => Self::Array(Parts(payload)),
            b'{' => Self::Object(Parts(payload)),
            _ => Self::Null,
        }
    }

    /// An array or object stays open, for [`Parts::push`].
    pub fn write(self, out: &mut Vec<u8>) {
        let mut put = |tag: u8, payload: &[u8]| {
            out.push(tag);
            out.extend_from_slice(payload);
        };
        match self {
            Self::Null => put(b'n', &[]),
            Self::Boolean(value) => put(if value { b't' } else { b'f' }, &[]),
            Self::Long(value) => put(b'L', &value.to_le_bytes()),
            Self::Double(value) => put(b'D', &value.to_le_bytes()),
            Self::Float(value) => put(b'F', &value.to_le_bytes()),
            Self::Decimal(mut digits, mut scale) => {
                while scale > 0 && digits % 10 == 0 {
                    (digits, scale) = (digits / 10, scale - 1);
                }
                put(b'.', &digits.to_le_bytes());
                out.push(scale);
            }
            Self::String(text) => put(b'"', text),
            Self::Binary(bytes) => put(b'X', bytes),
            Self::Date(days) => put(b'd', &days.to_le_bytes()),
            Self::Timestamp(instant) => put(b'Z', &instant.to_le_bytes()),
            Self::TimestampNtz(local) => put(b'T', &local.to_le_bytes()),
            Self::Array(parts) => put(b'[', parts.0),
            Self::Object(parts) => put(b'{', parts.0),
        }
    }

    /// The type of a value that is neither an array nor an object.
    pub fn atomic_type(self) -> Option<DataType> {
        Some(match self {
            Self::Null => DataType::Null,
            Self::Boolean(_) => DataType::Boolean,
            Self::Long(_) => DataType::Long,
            Self::Double(_) => DataType::Double,
            Self::Float(_) => DataType::Float,
            Self::Decimal(digits, scale) => {
                DataType::decimal(firesteel_scalars::decimal::precision_of(digits).max(scale), scale)
            }
            Self::String(_) => DataType::String,
            Self::Binary(_) => DataType::Binary,
            Self::Date(_) => DataType::Date,
            Self::Timestamp(_) => DataType::Timestamp,
            Self::TimestampNtz(_) => DataType::TimestampNtz,
            Self::Array(_) | Self::Object(_) => return None,
        })
    }
}
