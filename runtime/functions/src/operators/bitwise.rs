//! The bits of integers.

use firesteel_binding::cast::integer_range;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType;

use super::arithmetic::unify_numbers;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("&(left: any, right: any)", |call| integers(call)?.map(|a: i64, b: i64| a & b))
        .named("($0 & $1)")
        .doc("The bits set in both integers.")
        .example("12 & 10", "8"),
    Function::new("|(left: any, right: any)", |call| integers(call)?.map(|a: i64, b: i64| a | b))
        .named("($0 | $1)")
        .doc("The bits set in either integer.")
        .example("12 | 10", "14"),
    Function::new("^(left: any, right: any)", |call| integers(call)?.map(|a: i64, b: i64| a ^ b))
        .named("($0 ^ $1)")
        .doc("The bits set in just one of the integers.")
        .example("12 ^ 10", "6"),
    Function::new("~(value: exactly integral) -> value", |call| call.map(|value: i64| !value))
        .named("~$0")
        .doc("Each bit flipped.")
        .example("~5", "-6"),
    Function::new("<< or shiftleft(value: int|bigint, distance: int) -> value", |call| {
        shift(call, |value, distance, _| value << distance)
    })
    .named("($0 << $1)")
    .doc("Shifts left. As on the JVM, the distance wraps at the width of the type.")
    .example("shiftleft(1, 33)", "2"),
    Function::new(">> or shiftright(value: int|bigint, distance: int) -> value", |call| {
        shift(call, |value, distance, _| value >> distance)
    })
    .named("($0 >> $1)")
    .doc("Shifts right, keeping the sign.")
    .example("shiftright(-8, 1)", "-4"),
    Function::new(">>> or shiftrightunsigned(value: int|bigint, distance: int) -> value", |call| {
        shift(call, |value, distance, width| ((value as u64) << (64 - width) >> (64 - width) >> distance) as i64)
    })
    .named("($0 >>> $1)")
    .doc("Shifts right, bringing in zeros.")
    .example("shiftrightunsigned(-8, 28)", "15"),
    Function::new("bit_count(value: exactly integral|boolean) -> int", |call| {
        if call.type_of(0) == DataType::Boolean {
            return call.map(|value: bool| i32::from(value));
        }
        call.map(|value: i64| value.count_ones() as i32)
    })
    .doc("How many bits are set, once `value` is widened to 64.")
    .example("bit_count(13)", "3"),
    Function::new("bit_get or getbit(value: integral, position: int) -> tinyint", |call| {
        let width = width_of(&call.type_of(0));
        call.map(move |value: i64, position: i32| match u32::try_from(position) {
            Ok(position) if position < width => Ok(value >> position & 1),
            _ => Err(Error::new(
                "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
                format!("The position must be from 0 to {}, not {position}.", width - 1),
            )),
        })
    })
    .doc("The bit at `position`, counted from 0 at the right.")
    .example("bit_get(4, 2)", "1"),
];

fn integers<'c, 'a>(call: &'c mut Call<'a>) -> Result<&'c mut Call<'a>> {
    if call.args.iter().all(|arg| *arg.data_type() == DataType::Null) {
        call.cast(0, &DataType::Int)?;
    }
    let common = unify_numbers(call)?;
    if common.is_integral() {
        Ok(call.returns(common))
    } else {
        Err(call.mismatch("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"))
    }
}

fn width_of(data_type: &DataType) -> u32 {
    integer_range(data_type).1.count_ones() + 1
}

fn shift(call: &mut Call<'_>, by: impl Fn(i64, u32, u32) -> i64 + Send + Sync + 'static) -> Result<Term> {
    let width = width_of(&call.type_of(0));
    call.map(move |value: i64, distance: i32| by(value, distance as u32 & (width - 1), width))
}
