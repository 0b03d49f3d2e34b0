//! `sequence`.

use arrow_array::Int64Array;
use firesteel_binding::coercion::common_type;
use firesteel_binding::rows::{Read, Validity, check_element_count, integer_vector, offsets_of};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_scalars::civil::MICROS_PER_DAY;
use firesteel_types::{CalendarInterval, DataType};
use firesteel_vector::{Vector, list_array};

use crate::Function;
use crate::operators::temporal::{add_months, add_to_timestamp, zone_for};

pub(super) const FUNCTIONS: &[Function] = &[Function::new("sequence(start: any, stop: any, step?: any)", bind)
    .doc("The integers, dates or timestamps from `start` to `stop`, both included. The step is 1 or a day, up or down, unless given.")
    .example("sequence(DATE '2026-01-31', DATE '2026-03-31', INTERVAL 1 MONTH)", "[2026-01-31,2026-02-28,2026-03-31]")];

fn bind(call: &mut Call<'_>) -> Result<Term> {
    use DataType::{CalendarInterval, DayTimeInterval, YearMonthInterval};
    let has_interval = call
        .args
        .get(2)
        .is_some_and(|step| matches!(step.data_type(), CalendarInterval | DayTimeInterval(_) | YearMonthInterval(_)));
    let wrong = call.mismatch("DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES");
    let element =
        call.unify_by(0..call.args.len() - usize::from(has_interval), common_type).map_err(|_| wrong.clone())?;
    let fits = if element.is_datetime() {
        has_interval || call.args.len() == 2
    } else {
        element.is_integral() && !has_interval
    };
    if !fits {
        return Err(wrong);
    }
    let zone = if element.is_datetime() { zone_for(call, &element)? } else { Zone::UTC };
    call.returns(DataType::array(element, false)).with(batch(move |input| sequences(input, &zone)).failing())
}

/// Each row's step. That of integers is held as microseconds.
fn steps(input: Input<'_>, starts: &[i64], stops: &[i64]) -> Vec<CalendarInterval> {
    let none = CalendarInterval::default();
    let (Some(given), Some(of)) = (input.args.get(2), input.types.get(2)) else {
        let unit = |sign: i32| {
            if input.types[0].is_datetime() {
                CalendarInterval { days: sign, ..none }
            } else {
                CalendarInterval { micros: sign.into(), ..none }
            }
        };
        return starts.iter().zip(stops).map(|(start, stop)| unit(if start <= stop { 1 } else { -1 })).collect();
    };
    if *of == DataType::CalendarInterval {
        let column = CalendarInterval::column(given);
        return (0..input.rows).map(|row| CalendarInterval::get(&column, row)).collect();
    }
    let step = |&count: &i64| match of {
        DataType::YearMonthInterval(_) => CalendarInterval { months: count as i32, ..none },
        DataType::DayTimeInterval(_) => {
            CalendarInterval { days: (count / MICROS_PER_DAY) as i32, micros: count % MICROS_PER_DAY, ..none }
        }
        _ => CalendarInterval { micros: count, ..none },
    };
    i64::column(given).iter().map(step).collect()
}

fn sequences(input: Input<'_>, zone: &Zone) -> Result<Vector> {
    let (starts, stops) = (i64::column(&input.args[0]), i64::column(&input.args[1]));
    let (mut values, mut ends, mut validity) = (Vec::new(), Vec::new(), Validity::new(input.nulls(), input.rows));
    for (row, step) in steps(input, &starts, &stops).into_iter().enumerate() {
        if !validity.skips(row)
            && let Err(error) = push_sequence(&mut values, starts[row], stops[row], step, &input.types[0], zone)
        {
            input.cx.fail(|| error)?;
            validity.set_null(row);
        }
        ends.push(values.len());
    }
    let elements = integer_vector(Int64Array::from(values), &input.types[0]).flatten();
    Ok(list_array(offsets_of(&ends)?, elements, validity.finish()).into())
}

fn push_sequence(
    out: &mut Vec<i64>,
    start: i64,
    stop: i64,
    step: CalendarInterval,
    of: &DataType,
    zone: &Zone,
) -> Result<()> {
    let unit = if *of == DataType::Date { MICROS_PER_DAY } else { 1 };
    let span = (i128::from(stop) - i128::from(start)) * i128::from(unit);
    let shortest_step =
        (i128::from(step.months) * 28 + i128::from(step.days)) * i128::from(MICROS_PER_DAY) + i128::from(step.micros);
    let is_below_a_day = *of == DataType::Date && step.months == 0 && step.days == 0;
    if (span != 0 && span.signum() != shortest_step.signum()) || is_below_a_day {
        return Err(Error::new(
            "INVALID_PARAMETER_VALUE.SEQUENCE_STEP",
            "The step does not lead from the start to the stop.",
        ));
    }
    let most = usize::try_from(span.checked_div(shortest_step).unwrap_or(0)).unwrap_or(usize::MAX);
    check_element_count(out.len().saturating_add(most))?;
    if !of.is_datetime() || span == 0 {
        out.extend((0..=most as i64).map(|index| start.wrapping_add(index.wrapping_mul(step.micros))));
        return Ok(());
    }
    let nth = |index: i32| {
        let by = CalendarInterval {
            months: step.months.checked_mul(index)?,
            days: step.days.checked_mul(index)?,
            micros: step.micros.checked_mul(index.into())?,
        };
        match of {
            DataType::Date if by.micros == 0 => {
                Some(i64::from(add_months(start as i32, by.months)?) + i64::from(by.days))
            }
            DataType::Date => {
                Some(zone.day_and_time(add_to_timestamp(zone.instant_of(start, 0, None)?, by, zone)?).0.into())
            }
            _ => add_to_timestamp(start, by, zone),
        }
    };
    out.extend((0..=i32::MAX).map_while(nth).take_while(|&value| if span > 0 { value <= stop } else { value >= stop }));
    Ok(())
}
