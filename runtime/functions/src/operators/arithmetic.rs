//! Arithmetic on numbers.

use firesteel_binding::cast::{CastMode, unchanged, within};
use firesteel_binding::coercion::{as_decimal, beside_decimal, string_gives_way, tightest};
use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{CalendarInterval, DataType, Value};

use super::{decimal, lanes, temporal};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("+(left: any, right: any)", |call| arithmetic(call, Operator::Add))
        .named("($0 + $1)")
        .doc("The sum of two numbers or intervals, or a date or timestamp moved forward.")
        .example("1.25 + 2", "3.25"),
    Function::new("-(left: any, right: any)", |call| arithmetic(call, Operator::Subtract))
        .named("($0 - $1)")
        .doc("The difference of two numbers, intervals, dates or timestamps, or a date or timestamp moved back.")
        .example("DATE '2026-03-31' - INTERVAL 1 MONTH", "2026-02-28"),
    Function::new("*(left: any, right: any)", |call| arithmetic(call, Operator::Multiply))
        .named("($0 * $1)")
        .doc("The product of two numbers, or of an interval and a number.")
        .example("1.5 * 0.25", "0.375"),
    Function::new("/(left: any, right: any)", |call| arithmetic(call, Operator::Divide))
        .named("($0 / $1)")
        .doc("The quotient: a decimal of decimals, an interval of an interval, and otherwise a double.")
        .example("7 / 2", "3.5"),
    Function::new("div(left: any, right: any)", |call| arithmetic(call, Operator::Quotient))
        .named("($0 div $1)")
        .doc("The quotient without its fraction, as a bigint.")
        .example("-7 div 2", "-3"),
    Function::new("% or mod(left: any, right: any)", |call| arithmetic(call, Operator::Remainder))
        .named("($0 % $1)")
        .doc("The remainder, which has the sign of `left`.")
        .example("-7 % 3", "-1"),
    Function::new("pmod(left: any, right: any)", |call| arithmetic(call, Operator::PositiveModulo))
        .doc("The remainder, made positive if `right` is.")
        .example("pmod(-7, 3)", "2"),
    Function::new("try_add(left: any, right: any)", |call| arithmetic(call, Operator::Add))
        .doc("As `+`, but null on overflow.")
        .example("try_add(2147483647, 1)", "NULL"),
    Function::new("try_subtract(left: any, right: any)", |call| arithmetic(call, Operator::Subtract))
        .doc("As `-`, but null on overflow.")
        .example("try_subtract(5, 7)", "-2"),
    Function::new("try_multiply(left: any, right: any)", |call| arithmetic(call, Operator::Multiply))
        .doc("As `*`, but null on overflow.")
        .example("try_multiply(65536, 65536)", "NULL"),
    Function::new("try_divide(left: any, right: any)", |call| arithmetic(call, Operator::Divide))
        .doc("As `/`, but null on overflow or a zero divisor.")
        .example("try_divide(1, 0)", "NULL"),
    Function::new("try_mod(left: any, right: any)", |call| arithmetic(call, Operator::Remainder))
        .doc("As `%`, but null for a zero divisor.")
        .example("try_mod(7, 0)", "NULL"),
    Function::new("- or negative(value: numeric|year_month|day_time|interval) -> value", |call| signed(call, false))
        .named("(- $0)")
        .doc("The value with its sign changed.")
        .example("negative(2.50)", "-2.50"),
    Function::new("+ or positive(value: numeric|year_month|day_time|interval) -> value", |call| Ok(call.term(0)))
        .all_named("(+ $0)")
        .doc("The value as it is.")
        .example("positive('4')", "4.0"),
    Function::new("abs(value: numeric|year_month|day_time) -> value", |call| signed(call, true))
        .doc("The value without its sign.")
        .example("abs(-12)", "12"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    PositiveModulo,
}

impl Operator {
    pub(super) fn divides(self) -> bool {
        !matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }

    pub(super) fn help(self) -> String {
        let lenient = match self {
            Self::Add => "try_add",
            Self::Subtract => "try_subtract",
            Self::Multiply => "try_multiply",
            Self::Divide | Self::Quotient => "try_divide",
            Self::Remainder | Self::PositiveModulo => "try_mod",
        };
        format!("Use {lenient} to get NULL instead.")
    }

    pub(super) fn zero_divisor(self) -> Error {
        let is_division = matches!(self, Self::Divide | Self::Quotient);
        Error::new(if is_division { "DIVIDE_BY_ZERO" } else { "REMAINDER_BY_ZERO" }, "The divisor is zero.")
            .with_help(self.help())
    }
}

pub(super) fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Int(0) | Value::Decimal(0) | Value::Float(0.0))
}

fn arithmetic(call: &mut Call<'_>, operator: Operator) -> Result<Term> {
    if let Some(term) = temporal::arithmetic(call, operator)? {
        return Ok(term);
    }
    if operator == Operator::Quotient && call.args.iter().all(|arg| *arg.data_type() == DataType::Null) {
        call.cast(0, &DataType::Long)?;
    }
    let common = match (unify_numbers(call)?, operator) {
        (decimal @ DataType::Decimal(_), _) => decimal,
        (_, Operator::Divide) => DataType::Double,
        (integral, Operator::Quotient) if integral.is_integral() => DataType::Long,
        (_, Operator::Quotient) => return Err(call.mismatch("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE")),
        (common, _) => common,
    };
    let logic = if let (DataType::Decimal(a), DataType::Decimal(b)) = (call.type_of(0), call.type_of(1)) {
        decimal::logic(call, operator, a, b)
    } else {
        (0..2).try_for_each(|position| call.cast(position, &common))?;
        call.returns(common.clone());
        if common.is_floating() { floats(call, operator, &common) } else { integers(call, operator, common) }
    };
    // No row fails when the divisor is a constant that is neither zero nor, for the least bigint, minus one.
    let is_safe_divisor = call.constant(1).is_some_and(|value| !is_zero(value) && *value != Value::Int(-1));
    let is_total = operator.divides() && is_safe_divisor && !matches!(call.type_of(0), DataType::Decimal(_));
    call.with(if is_total { logic.infallible() } else { logic })
}

/// Casts two operands to one numeric type, or to two decimal types, and returns that of the first.
pub(super) fn unify_numbers(call: &mut Call<'_>) -> Result<DataType> {
    use DataType::{Decimal, Double, Null, String};
    let ansi = call.ansi();
    let mut types = [call.type_of(0), call.type_of(1)];
    for (this, other) in [(0, 1), (1, 0)] {
        if types[this] == String && !(ansi && matches!(types[other], String | Null)) {
            types[this] = if ansi { string_gives_way(&types[other]).unwrap_or(String) } else { Double };
        }
    }
    let targets = match &types {
        [Null, Null] => Some([Double, Double]),
        [Decimal(_), other] | [other, Decimal(_)] if other.is_floating() => Some([Double, Double]),
        [Decimal(_), other] | [other, Decimal(_)] if other.is_numeric() => {
            Some([0, 1].map(|position| as_decimal(&beside_decimal(&call.args[position])).map_or(Null, Decimal)))
        }
        [a, b] => tightest(a, b, ansi).map(|common| [common.clone(), common]),
    };
    let [left, right] = targets.ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"))?;
    if !left.is_numeric() {
        return Err(call.mismatch("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"));
    }
    for (position, to) in [(0, &left), (1, &right)] {
        let is_lenient = ansi && call.is_try() && call.type_of(position) == String;
        let mode = if is_lenient { CastMode::Try } else { CastMode::Implicit };
        call.args[position] = call.args[position].cast_as(to, mode, call.settings)?;
    }
    Ok(left)
}

fn integers(call: &Call<'_>, operator: Operator, data_type: DataType) -> Logic {
    let (fits, wraps) = (within(&data_type), !call.ansi() && !call.is_try());
    let exact = match operator {
        Operator::Add if wraps => map(i64::wrapping_add),
        Operator::Subtract if wraps => map(i64::wrapping_sub),
        Operator::Multiply if wraps => map(i64::wrapping_mul),
        Operator::Add => map(move |a: i64, b: i64| fits(i128::from(a) + i128::from(b))),
        Operator::Subtract => map(move |a: i64, b: i64| fits(i128::from(a) - i128::from(b))),
        Operator::Multiply => map(move |a: i64, b: i64| fits(i128::from(a) * i128::from(b))),
        Operator::Divide | Operator::Quotient => {
            map(move |a: i64, b: i64| a.checked_div(b).or((wraps && b != 0).then_some(a)))
        }
        Operator::Remainder => map(|a: i64, b: i64| (b != 0).then(|| a.wrapping_rem(b))),
        Operator::PositiveModulo => map(|a: i64, b: i64| {
            let remainder = (b != 0).then(|| a.wrapping_rem(b))?;
            Some(if remainder < 0 { remainder.wrapping_add(b).wrapping_rem(b) } else { remainder })
        }),
    };
    let of = data_type.clone();
    let exact = exact.or_raise(call.raises(), move |row| match operator.divides() && is_zero(&row[1]) {
        true => operator.zero_divisor(),
        false => {
            let is_small = matches!(of, DataType::Byte | DataType::Short);
            let [a, b] = [0, 1].map(|position| row[position].as_int().unwrap_or_default());
            let message = format!("The result for {a} and {b} does not fit in {}.", of.sql());
            Error::new(if is_small { "BINARY_ARITHMETIC_OVERFLOW" } else { "ARITHMETIC_OVERFLOW" }, message)
                .with_help(operator.help())
        }
    });
    if operator.divides() { exact } else { lanes::integers(operator, &data_type, wraps, exact) }
}

/// Floats are computed as doubles and rounded, which for these operations gives the same.
fn floats(call: &Call<'_>, operator: Operator, data_type: &DataType) -> Logic {
    let exact = match operator {
        Operator::Add => map(|a: f64, b: f64| a + b),
        Operator::Subtract => map(|a: f64, b: f64| a - b),
        Operator::Multiply => map(|a: f64, b: f64| a * b),
        Operator::Divide | Operator::Quotient => map(|a: f64, b: f64| (b != 0.0).then_some(a / b)),
        Operator::Remainder => map(|a: f64, b: f64| (b != 0.0).then_some(a % b)),
        Operator::PositiveModulo => {
            map(|a: f64, b: f64| (b != 0.0).then(|| if a % b < 0.0 { (a % b + b) % b } else { a % b }))
        }
    };
    let exact = exact.or_raise(operator.divides() && call.raises(), move |_| operator.zero_divisor());
    let has_lanes = *data_type == DataType::Double && (operator == Operator::Divide || !operator.divides());
    if has_lanes { lanes::doubles(operator, exact) } else { exact }
}

/// Negation, or with `absolute` the negation of negative values only.
fn signed(call: &mut Call<'_>, absolute: bool) -> Result<Term> {
    let data_type = call.type_of(0);
    let fits = within(&data_type);
    let exact = map(move |value: i64| fits(if absolute { i128::from(value).abs() } else { -i128::from(value) }));
    let logic = match data_type {
        DataType::Float | DataType::Double => map(move |value: f64| if absolute { value.abs() } else { -value }),
        DataType::Decimal(_) => map(move |digits: i128| if absolute { digits.abs() } else { -digits }),
        DataType::CalendarInterval => {
            let zero = CalendarInterval::default();
            map(move |value: CalendarInterval| temporal::combine_calendar(zero, value, -1))
                .or_raise(true, temporal::interval_overflow)
        }
        DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => {
            exact.or_raise(true, temporal::interval_overflow)
        }
        _ if call.ansi() => exact.or_raise(true, move |_| {
            Error::new("ARITHMETIC_OVERFLOW", format!("The least {} has no positive counterpart.", data_type.sql()))
        }),
        _ if data_type.is_integral() => {
            map(move |value: i64| if absolute { value.wrapping_abs() } else { value.wrapping_neg() })
        }
        _ => unchanged(),
    };
    call.with(logic)
}
