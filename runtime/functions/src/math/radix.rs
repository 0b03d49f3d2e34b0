//! Integers written in other bases.

use firesteel_binding::rows::write;
use firesteel_diagnostic::{Error, Result};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("bin(n: bigint) -> string", |call| {
        call.write(|out: &mut Vec<u8>, n: i64| write_digits(out, n as u64, 2))
    })
    .doc("The binary digits, in two's complement if negative.")
    .example("bin(10)", "1010"),
    Function::new("hex(value: bigint|binary|string) -> string", |call| match call.type_of(0).is_numeric() {
        true => call.write(|out: &mut Vec<u8>, n: i64| write_digits(out, n as u64, 16)),
        false => call.write(|out: &mut Vec<u8>, bytes: &[u8]| firesteel_binding::text::write_hex(out, bytes, true)),
    })
    .doc("The hexadecimal digits of an integer, or of each byte.")
    .example("hex('Az')", "417A"),
    Function::new("conv(digits: string, from: int, to: int) -> string", |call| {
        let ansi = call.ansi();
        call.with(write(move |out: &mut Vec<u8>, digits: &str, from: i32, to: i32| {
            convert(out, digits, from, to, ansi)
        }))
    })
    .doc("A 64-bit number from one base to another, both from 2 to 36. The result is unsigned unless `to` is negative.")
    .example("conv('ff', 16, 10)", "255"),
];

#[inline]
pub(crate) fn write_digits(out: &mut Vec<u8>, value: u64, base: u64) {
    let start = out.len();
    let rests = std::iter::successors(Some(value), |rest| (*rest >= base).then(|| rest / base));
    out.extend(rests.map(|rest| b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(rest % base) as usize]));
    out[start..].reverse();
}

/// Reading stops at the first character that is not a digit.
fn convert(out: &mut Vec<u8>, text: &str, from: i32, to: i32, ansi: bool) -> Option<Result<()>> {
    let text = text.trim_matches(' ');
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.unsigned_abs()) {
        return None;
    }
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let mut digits = digits.chars().map_while(|digit| digit.to_digit(from as u32));
    let value = match digits.try_fold(0u64, |value, digit| value.checked_mul(from as u64)?.checked_add(digit.into())) {
        None if ansi => {
            return Some(Err(Error::new("ARITHMETIC_OVERFLOW", format!("{text} does not fit in 64 bits."))));
        }
        value => value.unwrap_or(u64::MAX) as i64,
    };
    if to < 0 && (negative || value < 0) {
        out.push(b'-');
    }
    let magnitude = match (to < 0, negative) {
        (true, _) => value.unsigned_abs(),
        (false, true) if value < 0 => u64::MAX,
        (false, true) => -value as u64,
        (false, false) => value as u64,
    };
    write_digits(out, magnitude, to.unsigned_abs().into());
    Some(Ok(()))
}
