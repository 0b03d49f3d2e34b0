//! Sums and averages.

mod exact;
mod floating;

use firesteel_binding::Call;
use firesteel_diagnostic::Result;
use firesteel_types::{DataType, DecimalType};

use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("sum(value: exactly numeric|year_month|day_time|timestamp|string)", |call| bind(call, false))
        .doc("The sum: a bigint of integers, a decimal with ten more digits of decimals, and a double of floats.")
        .example("sum(x)", "12"),
    Function::new("try_sum(value: exactly numeric|year_month|day_time|timestamp|string)", |call| bind(call, false))
        .doc("As `sum`, but null on overflow.")
        .example("try_sum(y + 9223372036854775000)", "NULL"),
    Function::new("avg or mean(value: exactly numeric|year_month|day_time|timestamp|string)", |call| bind(call, true))
        .doc("The mean: a decimal with four more places of decimals, and a double of other numbers.")
        .example("avg(y)", "3.25"),
    Function::new("try_avg(value: exactly numeric|year_month|day_time|timestamp|string)", |call| bind(call, true))
        .doc("As `avg`, but null on overflow.")
        .example("try_avg(y * 0.5)", "1.62500"),
];

pub(crate) fn bind(call: &mut Call<'_>, is_mean: bool) -> Result<Aggregation> {
    let bounded = |precision: u8, scale: u8| {
        DataType::decimal(precision.min(DecimalType::MAX_PRECISION), scale.min(DecimalType::MAX_PRECISION))
    };
    if matches!(call.type_of(0), DataType::Timestamp | DataType::String) {
        call.cast(0, &DataType::Double)?;
    }
    let input = call.type_of(0);
    let result = match input {
        DataType::Decimal(of) if is_mean => bounded(of.precision + 4, of.scale + 4),
        DataType::Decimal(of) => bounded(of.precision + 10, of.scale),
        DataType::YearMonthInterval(_) if is_mean => DataType::YEAR_TO_MONTH,
        DataType::DayTimeInterval(_) if is_mean => DataType::DAY_TO_SECOND,
        DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => input.clone(),
        _ if input.is_integral() && !is_mean => DataType::Long,
        _ => DataType::Double,
    };
    call.returns(result.clone());
    if input.is_floating() {
        return Ok(floating::aggregation(is_mean));
    }
    let on_overflow = match result {
        _ if call.is_try() => exact::Overflow::Null,
        DataType::Long if !call.ansi() => exact::Overflow::Wrap,
        DataType::Decimal(_) if !call.ansi() => exact::Overflow::Null,
        _ => exact::Overflow::Raise,
    };
    Ok(exact::Spec { input, result, is_mean, on_overflow }.aggregation())
}
