//! Counts since the start of 1970.

use firesteel_binding::cast::unchanged;
use firesteel_binding::rows::map;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::Result;
use firesteel_scalars::civil::{MICROS_PER_MILLI, MICROS_PER_SECOND};
use firesteel_scalars::decimal::{self, Rounding};
use firesteel_types::DataType;

use crate::Function;
use crate::operators::temporal::datetime_overflow;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("unix_date(date: exactly date) -> int", |call| call.with(unchanged()))
        .doc("The days since 1970-01-01.")
        .example("unix_date(DATE '1970-02-01')", "31"),
    Function::new("date_from_unix_date(days: int) -> date", |call| call.with(unchanged()))
        .doc("The date so many days after 1970-01-01.")
        .example("date_from_unix_date(-1)", "1969-12-31"),
    Function::new("unix_seconds(time: exactly timestamp) -> bigint", |call| {
        call.map(|instant: i64| instant.div_euclid(MICROS_PER_SECOND))
    })
    .doc("The whole seconds since the epoch.")
    .example("unix_seconds(TIMESTAMP '1970-01-01 00:01:00.9Z')", "60"),
    Function::new("unix_millis(time: exactly timestamp) -> bigint", |call| {
        call.map(|instant: i64| instant.div_euclid(MICROS_PER_MILLI))
    })
    .doc("The whole milliseconds since the epoch.")
    .example("unix_millis(TIMESTAMP '1970-01-01 00:01:00.9Z')", "60900"),
    Function::new("unix_micros(time: exactly timestamp) -> bigint", |call| call.with(unchanged()))
        .doc("The microseconds since the epoch.")
        .example("unix_micros(TIMESTAMP '1970-01-01 00:01:00.9Z')", "60900000"),
    Function::new("timestamp_seconds(seconds: exactly numeric) -> timestamp", timestamp_seconds)
        .doc("The time so many seconds after the epoch.")
        .example("timestamp_seconds(90.5)", "1970-01-01 00:01:30.5"),
    Function::new("timestamp_millis(millis: exactly integral) -> timestamp", |call| scaled(call, MICROS_PER_MILLI))
        .doc("The time so many milliseconds after the epoch.")
        .example("timestamp_millis(-1)", "1969-12-31 23:59:59.999"),
    Function::new("timestamp_micros(micros: exactly integral) -> timestamp", |call| scaled(call, 1))
        .doc("The time so many microseconds after the epoch.")
        .example("timestamp_micros(1)", "1970-01-01 00:00:00.000001"),
];

fn scaled(call: &mut Call<'_>, unit: i64) -> Result<Term> {
    call.with(map(move |count: i64| count.checked_mul(unit)).or_raise(true, datetime_overflow))
}

fn timestamp_seconds(call: &mut Call<'_>) -> Result<Term> {
    match call.type_of(0) {
        DataType::Float | DataType::Double => {
            call.map(|seconds: f64| seconds.is_finite().then_some((seconds * MICROS_PER_SECOND as f64) as i64))
        }
        DataType::Decimal(of) => {
            let exact = map(move |digits: i128| {
                let [down, up] = [Rounding::Floor, Rounding::Ceiling]
                    .map(|way| decimal::shift(digits, 6 - i64::from(of.scale), way));
                i64::try_from(down.filter(|_| down == up)?).ok()
            });
            call.with(exact.or_raise(true, datetime_overflow))
        }
        _ => scaled(call, MICROS_PER_SECOND),
    }
}
