//! The types and logic of decimal arithmetic.

use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic};
use firesteel_diagnostic::Error;
use firesteel_scalars::decimal::{Decimal, pow10};
use firesteel_types::{DataType, DecimalType};

use super::arithmetic::{Operator, is_zero};
use super::lanes;

const MAX_PRECISION: u8 = DecimalType::MAX_PRECISION;
/// The scale that a result keeps at least, when it has too many digits.
const KEPT_SCALE: u8 = 6;

/// The precision and scale that hold every result. They may pass 38.
fn unbounded_type(operator: Operator, a: DecimalType, b: DecimalType, may_lose_digits: bool) -> (u8, u8) {
    let (whole_a, whole_b, scale) = (a.precision - a.scale, b.precision - b.scale, a.scale.max(b.scale));
    match operator {
        Operator::Add | Operator::Subtract => (whole_a.max(whole_b) + scale + 1, scale),
        Operator::Multiply => (a.precision + b.precision + 1, a.scale + b.scale),
        Operator::Divide => {
            let (whole, scale) = (whole_a + b.scale, KEPT_SCALE.max(a.scale + b.precision + 1));
            if may_lose_digits {
                return (whole + scale, scale);
            }
            let (whole, scale) = (whole.min(MAX_PRECISION), scale.min(MAX_PRECISION));
            match (whole + scale).saturating_sub(MAX_PRECISION) {
                0 => (whole + scale, scale),
                excess => (MAX_PRECISION, scale - (excess / 2 + 1)),
            }
        }
        _ => ((whole_a.min(whole_b) + scale).max(1), scale),
    }
}

pub(super) fn logic(call: &mut Call<'_>, operator: Operator, a: DecimalType, b: DecimalType) -> Logic {
    let may_lose_digits = call.settings.flag("spark.sql.decimalOperations.allowPrecisionLoss", true);
    let (precision, scale) = unbounded_type(operator, a, b, may_lose_digits);
    let to = DecimalType {
        precision: precision.min(MAX_PRECISION),
        scale: match precision.checked_sub(MAX_PRECISION) {
            Some(excess) if may_lose_digits => scale.saturating_sub(excess).max(scale.min(KEPT_SCALE)),
            _ => scale.min(MAX_PRECISION),
        },
    };
    call.returns(if operator == Operator::Quotient { DataType::Long } else { DataType::Decimal(to) });
    let (left, right) = (move |digits| Decimal::new(digits, a.scale), move |digits| Decimal::new(digits, b.scale));
    let exact = match operator {
        Operator::Add => map(move |x: i128, y: i128| left(x).plus(right(y), to)),
        Operator::Subtract => map(move |x: i128, y: i128| left(x).plus(right(-y), to)),
        Operator::Multiply => map(move |x: i128, y: i128| left(x).times(right(y), to)),
        Operator::Divide => map(move |x: i128, y: i128| left(x).over(right(y), to)),
        Operator::Remainder => map(move |x: i128, y: i128| left(x).remainder(right(y), to)),
        Operator::Quotient => map(move |x: i128, y: i128| left(x).quotient(right(y)).map(|whole| whole as i64)),
        Operator::PositiveModulo => map(move |x: i128, y: i128| {
            let roomy = DecimalType { precision: MAX_PRECISION, ..to };
            match left(x).remainder(right(y), to)? {
                negative @ ..0 => Decimal::new(Decimal::new(negative, to.scale).plus(right(y), roomy)?, to.scale)
                    .remainder(right(y), to),
                remainder => Some(remainder),
            }
        }),
    };
    let exact = match precision <= MAX_PRECISION && !operator.divides() {
        true => exact.total(),
        false => exact.or_raise(call.raises(), move |row| match operator.divides() && is_zero(&row[1]) {
            true => operator.zero_divisor(),
            false => {
                let message = format!("The result does not fit in {}.", DataType::Decimal(to).sql());
                Error::new("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", message).with_help(operator.help())
            }
        }),
    };
    let factor =
        |of: DecimalType| if operator == Operator::Multiply { Ok(1) } else { i64::try_from(pow10(scale - of.scale)) };
    match (!operator.divides() && to.scale == scale).then(|| (factor(a), factor(b))) {
        Some((Ok(of_a), Ok(of_b))) => lanes::decimals(operator, [of_a, of_b], exact),
        _ => exact,
    }
}
