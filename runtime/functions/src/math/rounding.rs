//! Rounding and bucketing.

use firesteel_binding::cast::within;
use firesteel_binding::rows::{doubles, longs, map};
use firesteel_binding::{Call, Logic, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::decimal::{self, Rounding};
use firesteel_types::{DataType, DecimalType, Value};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("round(x: numeric, places: const int = 0)", |call| round(call, Rounding::HalfUp))
        .doc("`x` to this many places after the point, or before it if negative. A tie goes away from zero.")
        .example("round(2.675D, 2)", "2.68"),
    Function::new("bround(x: numeric, places: const int = 0)", |call| round(call, Rounding::HalfEven))
        .doc("As `round`, but a tie goes to the even digit.")
        .example("bround(12.5)", "12"),
    Function::new("ceil or ceiling(x: double|decimal|bigint)", |call| toward(call, Rounding::Ceiling))
        .named("CEIL($0)")
        .doc("The least integer that is at least `x`.")
        .example("ceil(3.141)", "4"),
    Function::new("ceil or ceiling(x: decimal, places: any)", |call| toward_places(call, Rounding::Ceiling))
        .doc("The least number with so many places that is at least `x`.")
        .example("ceil(1234, -2)", "1300"),
    Function::new("floor(x: double|decimal|bigint)", |call| toward(call, Rounding::Floor))
        .named("FLOOR($0)")
        .doc("The greatest integer that is at most `x`.")
        .example("floor(-1.5)", "-2"),
    Function::new("floor(x: decimal, places: any)", |call| toward_places(call, Rounding::Floor))
        .doc("The greatest number with so many places that is at most `x`.")
        .example("floor(3.149, 2)", "3.14"),
    Function::new("rint(x: double) -> double", |call| call.map(f64::round_ties_even))
        .doc("The nearest integer, as a double. A tie goes to the even one.")
        .example("rint(2.5)", "2.0"),
    Function::new(
        "width_bucket(x: double|year_month|day_time, low: double|year_month|day_time, high: double|year_month|day_time, buckets: bigint) -> bigint",
        bind_width_bucket,
    )
    .doc("Which of so many equal buckets from `low` to `high` holds `x`: 0 before the first, and one more after the last.")
    .example("width_bucket(35, 0, 100, 10)", "4"),
];

fn round(call: &mut Call<'_>, rounding: Rounding) -> Result<Term> {
    let data_type = call.type_of(0);
    let Some(places) = call.constant(1).and_then(Value::as_int) else { return Ok(Term::null(data_type)) };
    let (fits, ansi) = (within(&data_type), call.ansi());
    let logic = match data_type {
        DataType::Decimal(of) => return round_decimal(call, of, places, rounding),
        DataType::Float | DataType::Double => map(move |value: f64| round_double(value, places, rounding)),
        _ if places >= 0 => return Ok(call.term(0)),
        _ => map(move |value: i128| {
            let rounded = decimal::shift(decimal::shift(value, places, rounding)?, -places, rounding)?;
            if ansi { fits(rounded) } else { Some(rounded as i64) }
        })
        .or_raise(ansi, |_| Error::new("ARITHMETIC_OVERFLOW", "The rounded value does not fit in its type.")),
    };
    call.returns(data_type).with(logic.ignoring(&[1]))
}

/// Rounds the digits that the double prints as.
#[inline]
fn round_double(value: f64, places: i64, rounding: Rounding) -> f64 {
    match (decimal::scale_double(value, places, rounding), u8::try_from(places)) {
        (None, _) => value,
        (Some(digits), Ok(scale @ ..100)) => decimal::to_double(digits, scale),
        (Some(digits), _) => format!("{digits}e{}", -places).parse().unwrap_or(value),
    }
}

fn round_decimal(call: &mut Call<'_>, of: DecimalType, places: i64, rounding: Rounding) -> Result<Term> {
    let places = places.clamp(-100, of.scale.into());
    let whole = i64::from(of.precision - of.scale) + 1;
    let precision = if places < 0 { whole.max(1 - places) } else { whole + places };
    let to =
        DecimalType { precision: precision.min(DecimalType::MAX_PRECISION.into()) as u8, scale: places.max(0) as u8 };
    let logic = map(move |digits: i128| {
        let rounded = decimal::shift(digits, places - i64::from(of.scale), rounding)?;
        decimal::fit(decimal::shift(rounded, (-places).max(0), rounding)?, to.precision)
    });
    let logic: Logic = match precision <= DecimalType::MAX_PRECISION.into() || places >= 0 {
        true => logic.total(),
        false => logic.or_raise(true, |_| {
            Error::new("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "The rounded value has more than 38 digits.")
        }),
    };
    call.returns(DataType::Decimal(to)).with(logic.ignoring(&[1]))
}

fn toward_places(call: &mut Call<'_>, rounding: Rounding) -> Result<Term> {
    match (call.type_of(0), call.constant(1), call.type_of(1)) {
        (DataType::Decimal(of), Some(&Value::Int(places)), DataType::Int) => round_decimal(call, of, places, rounding),
        _ => Err(Error::new("NON_FOLDABLE_ARGUMENT", format!("`places` of `{}` must be a constant INT.", call.name))),
    }
}

fn toward(call: &mut Call<'_>, rounding: Rounding) -> Result<Term> {
    match call.type_of(0) {
        DataType::Decimal(of) if of.scale > 0 => round_decimal(call, of, 0, rounding),
        DataType::Decimal(_) | DataType::Long => Ok(call.term(0)),
        _ if rounding == Rounding::Floor => call.returns(DataType::Long).map(|value: f64| value.floor() as i64),
        _ => call.returns(DataType::Long).map(|value: f64| value.ceil() as i64),
    }
}

fn bind_width_bucket(call: &mut Call<'_>) -> Result<Term> {
    let kind = |position| std::mem::discriminant(&call.type_of(position));
    let is_null = |position| call.constant(position).is_some_and(Value::is_null);
    if (1..3).any(|position| kind(position) != kind(0) && !is_null(position) && !is_null(0)) {
        return Err(call.unexpected_types());
    }
    let logic = batch(|input| {
        let [values, lows, highs] = [0, 1, 2].map(|position| match input.types[position] {
            DataType::Double => doubles(&input.args[position]),
            _ => longs(&input.args[position]).iter().map(|&value| value as f64).collect(),
        });
        let counts = longs(&input.args[3]);
        firesteel_binding::rows::collect(input, input.nulls(), |row| {
            width_bucket(values[row], lows[row], highs[row], counts[row])
        })
    });
    call.with(logic.making_nulls())
}

fn width_bucket(value: f64, low: f64, high: f64, count: i64) -> Option<i64> {
    if count <= 0 || count == i64::MAX || value.is_nan() || low == high || !low.is_finite() || !high.is_finite() {
        return None;
    }
    let (is_before, is_after) = if low < high { (value < low, value >= high) } else { (value > low, value <= high) };
    Some(match (is_before, is_after) {
        (true, _) => 0,
        (_, true) => count + 1,
        _ => ((count as f64 * (value - low) / (high - low)) as i64).saturating_add(1),
    })
}
