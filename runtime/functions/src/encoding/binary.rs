//! Bytes as Base64 and as hexadecimal digits.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use firesteel_binding::rows::write;
use firesteel_binding::text::separated;
use firesteel_binding::{Call, Logic, Term, decode_hex};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("base64(bytes: binary) -> string", |call| call.with(base64(call)))
        .doc("The bytes in Base64, in lines of 76 characters.")
        .example("base64('fire')", "ZmlyZQ=="),
    Function::new("unbase64(text: string) -> binary", |call| call.with(write(decode_base64).or_raise(true, malformed)))
        .doc("The bytes that Base64 text stands for. Characters outside its alphabet are ignored.")
        .example("unbase64('ZmlyZQ')", "fire"),
    Function::new("unhex(digits: string) -> binary", |call| call.write(decode_hex))
        .doc("The bytes that hexadecimal digits stand for. Null if there is anything else.")
        .example("unhex('417a')", "Az"),
    Function::new("to_binary(text: string, format?: const string) -> binary", to_binary)
        .doc("The bytes that `text` stands for in the format `hex` (the default), `base64` or `utf-8`.")
        .example("to_binary('ZmlyZQ==', 'base64')", "fire"),
    Function::new("try_to_binary(text: string, format?: const string) -> binary", to_binary)
        .doc("As `to_binary`, but null for text that cannot be read.")
        .example("try_to_binary('xyz')", "NULL"),
    Function::new("bitmap_count(bitmap: exactly binary) -> bigint", |call| {
        call.map(|bytes: &[u8]| bytes.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>())
    })
    .doc("How many bits are set.")
    .example("bitmap_count(X'0F01')", "5"),
    Function::new("bitmap_bucket_number(value: bigint) -> bigint", |call| {
        call.map(|value: i64| if value > 0 { 1 + (value - 1) / BITMAP_BITS } else { value / BITMAP_BITS })
    })
    .doc("Which bitmap of 32,768 bits holds `value`.")
    .example("bitmap_bucket_number(32769)", "2"),
    Function::new("bitmap_bit_position(value: bigint) -> bigint", |call| {
        call.map(|value: i64| if value > 0 { value - 1 } else { value.wrapping_neg() } % BITMAP_BITS)
    })
    .doc("Which bit of its bitmap stands for `value`.")
    .example("bitmap_bit_position(32770)", "1"),
];

const BITMAP_BITS: i64 = 32_768;

/// Java's decoder does not mind missing padding, or stray bits in the last character.
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(crate) fn base64(call: &Call<'_>) -> Logic {
    const BYTES_PER_LINE: usize = 57;
    let line =
        if call.settings.flag("spark.sql.chunkBase64String.enabled", true) { BYTES_PER_LINE } else { usize::MAX };
    write(move |out: &mut Vec<u8>, bytes: &[u8]| {
        separated(out, b"\r\n", bytes.chunks(line), |out, chunk| {
            let start = out.len();
            out.resize(start + chunk.len().div_ceil(3) * 4, 0);
            _ = LENIENT.encode_slice(chunk, &mut out[start..]);
        });
    })
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

fn decode_base64(out: &mut Vec<u8>, text: &[u8]) -> Option<()> {
    let mut decode = |text: &[u8]| {
        (!text.ends_with(b"=") || text.len().is_multiple_of(4)).then(|| LENIENT.decode_vec(text, out).ok())?
    };
    if text.iter().all(is_base64) {
        decode(text)
    } else {
        decode(&text.iter().copied().filter(is_base64).collect::<Vec<_>>())
    }
}

fn malformed(row: &[Value]) -> Error {
    Error::new(
        "CONVERSION_INVALID_INPUT",
        format!("'{}' is not in the format asked for.", row[0].as_str().unwrap_or_default()),
    )
    .with_help("Use try_to_binary to get NULL for such values.")
}

fn to_binary(call: &mut Call<'_>) -> Result<Term> {
    let format = call.constant(1).map_or(Some("hex"), Value::as_str).map(str::to_lowercase);
    let logic = match format.as_deref() {
        Some("hex") => write(decode_hex),
        Some("base64") => write(|out: &mut Vec<u8>, text: &[u8]| {
            let padding = text.iter().position(|&byte| byte == b'=').map_or(&[][..], |at| text[at..].trim_ascii_end());
            (text.iter().all(|byte| is_base64(byte) || byte.is_ascii_whitespace()) && padding.len() <= 2)
                .then(|| decode_base64(out, text))?
        }),
        Some("utf-8" | "utf8") => return Ok(call.args[0].cast(&DataType::Binary, call.settings)?.term),
        Some(other) if !call.is_try() => {
            return Err(Error::new(
                "DATATYPE_MISMATCH.INVALID_ARG_VALUE",
                format!("The format must be hex, base64 or utf-8, not '{other}'."),
            ));
        }
        _ => return Ok(Term::null(DataType::Binary)),
    };
    call.with(logic.or_raise(!call.is_try(), malformed).ignoring(&[1]))
}

/// A UUID's five groups of hexadecimal digits, each padded to its length.
pub(crate) fn canonical_uuid(quiet: bool) -> Logic {
    let logic = write(|out: &mut Vec<u8>, text: &str| {
        let mut groups = text.split('-');
        for (width, after) in [(8, "-"), (4, "-"), (4, "-"), (4, "-"), (12, "")] {
            let group = groups.next().filter(|group| group.len() <= width)?;
            out.extend(format!("{:0width$x}{after}", u64::from_str_radix(group, 16).ok()?).bytes());
        }
        groups.next().is_none().then_some(())
    });
    logic.or_raise(!quiet, malformed)
}
