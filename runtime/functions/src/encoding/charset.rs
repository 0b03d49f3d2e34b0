//! Character sets.

use firesteel_binding::rows::write;
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};

use crate::Function;
use crate::string::case::push_char;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("encode(str: string, charset: string) -> binary", |call| recode(call, Charset::encoder))
        .doc("The bytes of `str` in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.")
        .example("hex(encode('é', 'UTF-16'))", "FEFF00E9"),
    Function::new("decode(bytes: binary, charset: string) -> string", decode)
        .doc("The string that the bytes stand for in one of the character sets of `encode`.")
        .example("decode(X'E9', 'ISO-8859-1')", "é"),
    Function::new("is_valid_utf8(str: string|binary) -> boolean", |call| {
        call.map(|bytes: &[u8]| simdutf8::basic::from_utf8(bytes).is_ok())
    })
    .doc("Whether the bytes are UTF-8.")
    .example("is_valid_utf8(X'C3')", "false"),
    Function::new("make_valid_utf8(str: string) -> string", |call| Ok(call.term(0)))
        .doc("The string with U+FFFD for whatever is not UTF-8.")
        .example("hex(make_valid_utf8(X'41C3'))", "41EFBFBD"),
    Function::new("validate_utf8(str: string|binary) -> string", validate)
        .doc("The string, or an error if its bytes are not UTF-8.")
        .example("validate_utf8(X'C3A9')", "é"),
    Function::new("try_validate_utf8(str: string|binary) -> string", validate)
        .doc("The string, or null if its bytes are not UTF-8.")
        .example("try_validate_utf8(X'C3')", "NULL"),
];

fn validate(call: &mut Call<'_>) -> Result<Term> {
    if call.type_of(0) == DataType::String {
        return Ok(call.term(0));
    }
    let invalid = |_: &[Value]| Error::new("INVALID_UTF8_STRING", "The bytes are not UTF-8.");
    call.with(Charset::Utf8.decoder(false).or_raise(!call.is_try(), invalid))
}

pub(crate) fn decode(call: &mut Call<'_>) -> Result<Term> {
    recode(call, Charset::decoder)
}

fn recode(call: &mut Call<'_>, logic: fn(Charset, bool) -> Logic) -> Result<Term> {
    let replaces = call.settings.flag("spark.sql.legacy.codingErrorAction", false);
    let allows_any = call.settings.flag("spark.sql.legacy.javaCharsets", false);
    call.prepare_text(1, move |name| {
        let charset = Charset::named(name).ok_or_else(|| match allows_any {
            true => Error::not_implemented(format_args!("The character set {name}")),
            false => {
                Error::new("INVALID_PARAMETER_VALUE.CHARSET", format!("'{name}' is not one of the character sets."))
            }
        })?;
        let message = format!("A value cannot be converted to or from {name}.");
        Ok(logic(charset, replaces).or_raise(true, move |_| Error::new("MALFORMED_CHARACTER_CODING", message.clone())))
    })
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    /// One byte a character, up to this one.
    Single(u8),
    Utf16 {
        big_endian: bool,
        has_mark: bool,
    },
    Utf32,
}

impl Charset {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_uppercase().as_str() {
            "UTF-8" => Self::Utf8,
            "US-ASCII" => Self::Single(0x7f),
            "ISO-8859-1" => Self::Single(0xff),
            "UTF-16" => Self::Utf16 { big_endian: true, has_mark: true },
            "UTF-16BE" => Self::Utf16 { big_endian: true, has_mark: false },
            "UTF-16LE" => Self::Utf16 { big_endian: false, has_mark: false },
            "UTF-32" => Self::Utf32,
            _ => return None,
        })
    }

    /// What cannot be encoded gives a null, or if it `replaces` a question mark.
    fn encoder(self, replaces: bool) -> Logic {
        write(move |out: &mut Vec<u8>, text: &str| {
            match self {
                Self::Utf8 => out.extend_from_slice(text.as_bytes()),
                Self::Single(last) => {
                    for c in text.chars() {
                        out.push(u8::try_from(c).ok().filter(|&byte| byte <= last).or(replaces.then_some(b'?'))?);
                    }
                }
                Self::Utf16 { big_endian, has_mark } => {
                    let units = (has_mark && !text.is_empty()).then_some(0xfeff).into_iter().chain(text.encode_utf16());
                    out.extend(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }));
                }
                Self::Utf32 => out.extend(text.chars().flat_map(|c| u32::from(c).to_be_bytes())),
            }
            Some(())
        })
    }

    /// What cannot be decoded gives a null, or if it `replaces` U+FFFD.
    fn decoder(self, replaces: bool) -> Logic {
        write(move |out: &mut Vec<u8>, bytes: &[u8]| {
            let mut push =
                |c: Option<char>| c.or(replaces.then_some(char::REPLACEMENT_CHARACTER)).map(|c| push_char(out, c));
            match self {
                Self::Utf8 => {
                    (replaces || simdutf8::basic::from_utf8(bytes).is_ok()).then(|| out.extend_from_slice(bytes))
                }
                Self::Single(last) => bytes.iter().try_for_each(|&byte| push((byte <= last).then_some(byte.into()))),
                Self::Utf16 { big_endian, has_mark } => {
                    let (big_endian, bytes) = match bytes {
                        [first @ 0xfe, 0xff, rest @ ..] | [first @ 0xff, 0xfe, rest @ ..] if has_mark => {
                            (*first == 0xfe, rest)
                        }
                        _ => (big_endian, bytes),
                    };
                    let (pairs, odd) = bytes.as_chunks();
                    let units =
                        pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
                    char::decode_utf16(units).map(Result::ok).chain(odd.iter().map(|_| None)).try_for_each(push)
                }
                Self::Utf32 => {
                    let (words, rest) = bytes.strip_prefix(&[0, 0, 0xfe, 0xff]).unwrap_or(bytes).as_chunks();
                    words
                        .iter()
                        .map(|&word| char::from_u32(u32::from_be_bytes(word)))
                        .chain(rest.first().map(|_| None))
                        .try_for_each(push)
                }
            }
        })
    }
}
