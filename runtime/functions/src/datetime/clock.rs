//! The current time, and time zones.

use firesteel_binding::rows::map;
use firesteel_binding::{Call, Operand, Term, batch};
use firesteel_diagnostic::Result;
use firesteel_expr::Volatility;
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Value};
use firesteel_vector::Vector;

use crate::Function;
use crate::operators::temporal::datetime_overflow;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("current_timestamp or now() -> timestamp", |call| at_start(call, |now, _| now))
        .doc("When the statement began.")
        .example("now() > TIMESTAMP '2026-01-01'", "true"),
    Function::new("localtimestamp() -> timestamp_ntz", |call| at_start(call, |now, zone| zone.to_local(now)))
        .doc("The wall-clock time when the statement began.")
        .example("localtimestamp() = cast(now() AS TIMESTAMP_NTZ)", "true"),
    Function::new("current_date or curdate() -> date", |call| {
        at_start(call, |now, zone| zone.day_and_time(now).0.into())
    })
    .all_named("current_date()")
    .doc("The day on which the statement began.")
    .example("current_date() = date(now())", "true"),
    Function::new("current_timezone() -> string", |call| {
        Ok(Term::literal(call.zone()?.to_string().as_str().into(), DataType::String))
    })
    .doc("The session's time zone.")
    .example("current_timezone()", "UTC"),
    Function::new("from_utc_timestamp(utc: timestamp, zone: string) -> timestamp", |call| {
        call.prepare_text(1, |zone| Zone::named(zone).map(|zone| map(move |utc: i64| zone.to_local(utc))))
    })
    .doc("The timestamp moved forward by the zone's offset.")
    .example("from_utc_timestamp('2026-07-01 12:00', 'Europe/Paris')", "2026-07-01 14:00:00"),
    Function::new("to_utc_timestamp(local: timestamp, zone: string) -> timestamp", |call| {
        call.prepare_text(1, |zone| {
            let zone = Zone::named(zone)?;
            Ok(map(move |local: i64| zone.to_instant(local)).or_raise(true, datetime_overflow))
        })
    })
    .doc("The timestamp moved back by the zone's offset.")
    .example("to_utc_timestamp('2026-07-01 12:00', 'Asia/Tokyo')", "2026-07-01 03:00:00"),
    Function::new(
        "convert_timezone(from: string, to: string, local: timestamp_ntz) -> timestamp_ntz",
        convert_timezone,
    )
    .doc("What the clock shows in zone `to` when it shows `local` in zone `from`.")
    .example("convert_timezone('Asia/Tokyo', 'UTC', '2026-01-01 08:00')", "2025-12-31 23:00:00"),
    Function::new("convert_timezone(to: string, local: timestamp_ntz) -> timestamp_ntz", |call| {
        call.args.insert(0, Operand::literal(call.zone()?.to_string().as_str().into(), DataType::String));
        convert_timezone(call.name_as("convert_timezone(current_timezone(), $1, $2)"))
    })
    .doc("The same, from the session's zone.")
    .example("convert_timezone('+05:30', '2026-01-01 08:00')", "2026-01-01 13:30:00"),
];

/// A value that follows from when the statement began.
pub(super) fn at_start(call: &mut Call<'_>, value: fn(i64, &Zone) -> i64) -> Result<Term> {
    let zone = call.zone()?;
    let logic =
        batch(move |input| Ok(Vector::constant(&Value::Int(value(input.cx.now, &zone)), input.result, input.rows)));
    call.volatility(Volatility::Stable).with(logic)
}

fn convert_timezone(call: &mut Call<'_>) -> Result<Term> {
    call.prepare(&[0, 1], |zones| {
        let [from, to] = [0, 1].map(|position| Zone::named(zones[position].as_str().unwrap_or_default()));
        let (from, to) = (from?, to?);
        Ok(map(move |local: i64| from.to_instant(local).map(|instant| to.to_local(instant)))
            .or_raise(true, datetime_overflow))
    })
}
