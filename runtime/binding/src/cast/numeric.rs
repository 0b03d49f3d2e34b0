//! Casts from numbers and booleans.

use arrow_array::Int64Array;
use firesteel_diagnostic::Error;
use firesteel_scalars::civil::MICROS_PER_SECOND;
use firesteel_scalars::decimal::{self, Rounding, pow10};
use firesteel_scalars::interval::unit_size;
use firesteel_types::{DataType, DecimalType, IntervalUnit, Value};
use firesteel_vector::vectorized;

use super::{Caster, can_give_null};
use crate::coercion::{as_decimal, numeric_rank};
use crate::rows::{fill, integer_vector, longs, map, narrow_decimals, write};
use crate::{Logic, batch};

/// The least and greatest value that a type stored as an integer can hold.
pub fn integer_range(data_type: &DataType) -> (i64, i64) {
    match data_type {
        DataType::Byte => (i8::MIN.into(), i8::MAX.into()),
        DataType::Short => (i16::MIN.into(), i16::MAX.into()),
        DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
    }
}

/// A test that passes on the values within the range of `data_type`.
pub fn within(data_type: &DataType) -> impl Fn(i128) -> Option<i64> + Copy + Send + Sync + use<> {
    let (min, max) = integer_range(data_type);
    move |value| i64::try_from(value).ok().filter(|value| (min..=max).contains(value))
}

impl Caster {
    pub(super) fn number(&self, from: &DataType, to: &DataType) -> Logic {
        let logic = match from {
            DataType::Boolean => from_boolean(to),
            DataType::Float | DataType::Double if *to == DataType::Timestamp => return self.seconds_to_timestamp(),
            DataType::Float | DataType::Double => {
                let logic = self.floating(to);
                if let DataType::Decimal(_) = to {
                    return self.finite_only(logic, from, to);
                }
                logic
            }
            DataType::Decimal(decimal) => self.decimal(*decimal, to),
            _ => self.integer(from, to),
        };
        let is_interval = matches!(to, DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_));
        let raise = logic.makes_nulls && (self.ansi || is_interval);
        self.checked(logic, from, to, raise)
    }

    fn integer(&self, from: &DataType, to: &DataType) -> Logic {
        let fits = within(to);
        match to {
            DataType::Boolean => map(|value: i64| value != 0),
            DataType::Float => map(|value: i64| f64::from(value as f32)),
            DataType::Double => map(|value: i64| value as f64),
            DataType::Decimal(target) => rescale(as_decimal(from).unwrap_or(*target), *target),
            DataType::Timestamp => map(|seconds: i64| seconds.saturating_mul(MICROS_PER_SECOND)),
            DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units) => {
                let size = i128::from(unit_size(units.end));
                map(move |count: i64| fits(i128::from(count) * size))
            }
            DataType::Binary => {
                let width = 1 << numeric_rank(from).unwrap_or(0);
                write(move |out: &mut Vec<u8>, value: i64| out.extend_from_slice(&value.to_be_bytes()[8 - width..]))
            }
            _ if self.ansi && numeric_rank(to) < numeric_rank(from) => map(move |value: i64| fits(value.into())),
            _ => batch(|input| Ok(integer_vector(Int64Array::new(longs(&input.args[0]), input.nulls()), input.result))),
        }
    }

    fn floating(&self, to: &DataType) -> Logic {
        let (min, max) = integer_range(to);
        match *to {
            DataType::Boolean => map(|value: f64| value != 0.0),
            DataType::Float | DataType::Double => map(|value: f64| value),
            DataType::Decimal(to) => map(move |value: f64| decimal::from_double(value, to)),
            _ if self.ansi => map(move |value: f64| truncated(value, min, max)),
            DataType::Long => map(|value: f64| value as i64),
            // The JVM saturates at the range of an int, and then wraps to anything narrower.
            _ => map(|value: f64| i64::from(value as i32)),
        }
    }

    /// NaN and the infinities give a null decimal in every mode, so only the other nulls count as overflow.
    fn finite_only(&self, logic: Logic, from: &DataType, to: &DataType) -> Logic {
        let (finite, checked) =
            (map(|value: f64| value.is_finite().then_some(value)), self.checked(logic.clone(), from, to, self.ansi));
        let flags = checked.clone().making_nulls();
        let run = batch(move |input| {
            let result = logic.run(input)?;
            if result.nulls() == input.nulls() {
                return Ok(result);
            }
            let args = [finite.run(crate::Input { result: &input.types[0], ..input })?];
            checked.run(crate::Input { args: &args, ..input })
        });
        run.like(&flags)
    }

    fn seconds_to_timestamp(&self) -> Logic {
        let ansi = self.ansi;
        let logic = map(move |seconds: f64| {
            let micros = seconds * MICROS_PER_SECOND as f64;
            if ansi { truncated(micros, i64::MIN, i64::MAX) } else { seconds.is_finite().then_some(micros as i64) }
        });
        logic.or_raise(self.raises(), |row| match row[0] {
            Value::Float(seconds) if seconds.is_finite() => {
                Error::new("CAST_OVERFLOW", format!("{seconds:E} seconds do not fit in TIMESTAMP."))
            }
            _ => Error::new("CAST_INVALID_INPUT", "NaN and infinity cannot be cast to TIMESTAMP."),
        })
    }

    fn decimal(&self, from: DecimalType, to: &DataType) -> Logic {
        let (scale, fits) = (from.scale, within(to));
        let shifted = move |digits: i128, by: i64, rounding| decimal::shift(digits, by - i64::from(scale), rounding);
        match *to {
            DataType::Boolean => map(|digits: i128| digits != 0),
            DataType::Float => map(move |digits: i128| f64::from(decimal::to_float(digits, scale))),
            DataType::Double if from.is_narrow() => map(move |digits: i64| decimal::to_double(digits.into(), scale)),
            DataType::Double => map(move |digits: i128| decimal::to_double(digits, scale)),
            DataType::Decimal(to) => rescale(from, to),
            DataType::Timestamp => map(move |digits: i128| match scale.checked_sub(6) {
                Some(excess) => (digits / pow10(excess)) as i64,
                None => digits.wrapping_mul(pow10(6 - scale)) as i64,
            }),
            DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units) => {
                let (places, size) = if units.end == IntervalUnit::Second { (6, 1) } else { (0, unit_size(units.end)) };
                map(move |digits: i128| {
                    let rough = || shifted(digits, places, Rounding::Down)?.checked_mul(size.into());
                    let exact =
                        digits.checked_mul(size.into()).and_then(|total| shifted(total, places, Rounding::HalfUp));
                    fits(exact.or_else(rough)?).map(|value| value - value % size)
                })
            }
            _ if self.ansi => map(move |digits: i128| fits(shifted(digits, 0, Rounding::Down)?)),
            _ => map(move |digits: i128| decimal::divide_rounded(digits, pow10(scale), Rounding::Down) as i64),
        }
    }
}

fn from_boolean(to: &DataType) -> Logic {
    match *to {
        DataType::Float | DataType::Double => map(|value: bool| f64::from(value)),
        DataType::Decimal(to) => map(move |value: bool| decimal::rescale(value.into(), 0, to)),
        _ => map(|value: bool| i64::from(value)),
    }
}

fn truncated(value: f64, min: i64, max: i64) -> Option<i64> {
    // The bounds of a long round to powers of two here, as they do in Spark, and then the conversion saturates.
    let holds = value < max as f64 + 1.0 && value > min as f64 - 1.0 || value == max as f64 || value == min as f64;
    holds.then_some(value as i64)
}

/// Between decimal types, or from an integer. A cast that only adds zeros stays in 64 bits while the values fit.
fn rescale(from: DecimalType, to: DecimalType) -> Logic {
    let mut exact = map(move |digits: i128| decimal::rescale(digits, from.scale, to));
    exact.makes_nulls = can_give_null(&DataType::Decimal(from), &DataType::Decimal(to));
    let Some(factor) = to.scale.checked_sub(from.scale).and_then(|zeros| i64::try_from(pow10(zeros)).ok()) else {
        return exact;
    };
    let limit = i64::try_from(pow10(to.precision) - 1).unwrap_or(i64::MAX) / factor;
    let flags = exact.clone();
    let run = batch(move |input| {
        let Some(digits) = narrow_decimals(&input.args[0]) else { return exact.run(input) };
        let (scaled, all_fit) = vectorized(
            #[inline(always)]
            || {
                let all_fit = digits.iter().fold(true, |fit, digits| fit & (-limit..=limit).contains(digits));
                let scaled = (factor > 1).then(|| fill(digits.iter().map(|digits| digits.wrapping_mul(factor))));
                (scaled, all_fit)
            },
        );
        if !all_fit {
            return exact.run(input);
        }
        Ok(integer_vector(Int64Array::new(scaled.map_or(digits, Into::into), input.nulls()), input.result))
    });
    run.like(&flags)
}
