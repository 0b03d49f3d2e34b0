//! Dates and timestamps to and from text, by Java's patterns.

use firesteel_binding::cast::{CastMode, cast_term, unchanged};
use firesteel_binding::rows::{map, write};
use firesteel_binding::{Call, Term, default_timestamp_type};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::civil::MICROS_PER_SECOND;
use firesteel_scalars::{DateFormatter, DateParser, ParserPolicy};
use firesteel_types::DataType;

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("date_format(time: timestamp, pattern: string) -> string", date_format)
        .doc("The time written by a Java date pattern.")
        .example("date_format('2026-03-09 17:05', 'EEE d MMM yyyy, h:mm a')", "Mon 9 Mar 2026, 5:05 PM"),
    Function::new("from_unixtime(seconds: bigint, pattern: string = 'yyyy-MM-dd HH:mm:ss') -> string", |call| format(call, MICROS_PER_SECOND))
        .doc("The time so many seconds after 1970 began in UTC, written by the pattern.")
        .example("from_unixtime(86400, 'yyyyMMdd')", "19700102"),
    Function::new(
        "unix_timestamp or to_unix_timestamp(time: string|date|timestamp|timestamp_ntz, pattern: string = 'yyyy-MM-dd HH:mm:ss') -> bigint",
        |call| parse(call, DataType::Long),
    )
    .doc("The seconds since 1970 began in UTC. A string is read by the pattern.")
    .example("unix_timestamp('19700102', 'yyyyMMdd')", "86400"),
    Function::new("unix_timestamp() -> bigint", |call| super::clock::at_start(call, |now, _| now.div_euclid(MICROS_PER_SECOND)))
        .named("unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss)")
        .doc("The same, for when the statement began.")
        .example("unix_timestamp() = unix_seconds(now())", "true"),
    Function::new("to_date(text: string|date|timestamp|timestamp_ntz, pattern?: string) -> date", |call| parse(call, DataType::Date))
        .doc("The date, read by the pattern or else as a cast reads it.")
        .example("to_date('09/03/2026', 'dd/MM/yyyy')", "2026-03-09"),
    Function::new("try_to_date(text: string|date|timestamp|timestamp_ntz, pattern?: string) -> date", |call| parse(call, DataType::Date))
        .doc("As `to_date`, but null for text that cannot be read.")
        .example("try_to_date('2026-02-30')", "NULL"),
    Function::new("to_timestamp(text: string|date|timestamp|timestamp_ntz|numeric, pattern?: string) -> timestamp", to_timestamp)
        .doc("The timestamp, read by the pattern or else as a cast reads it.")
        .example("to_timestamp('2026-03-09T17:05+0100', \"yyyy-MM-dd'T'HH:mmZ\")", "2026-03-09 16:05:00"),
    Function::new("try_to_timestamp(text: string|date|timestamp|timestamp_ntz|numeric, pattern?: string) -> timestamp", to_timestamp)
        .doc("As `to_timestamp`, but null for text that cannot be read.")
        .example("try_to_timestamp('noon')", "NULL"),
    Function::new("to_timestamp_ltz(text: string|date|timestamp|timestamp_ntz|numeric, pattern?: string) -> timestamp", |call| {
        parse(call, DataType::Timestamp)
    })
    .doc("As `to_timestamp`, whatever `spark.sql.timestampType` says.")
    .example("to_timestamp_ltz('2026-03-09')", "2026-03-09 00:00:00"),
    Function::new("to_timestamp_ntz(text: string|date|timestamp|timestamp_ntz, pattern?: string) -> timestamp_ntz", |call| {
        parse(call, DataType::TimestampNtz)
    })
    .doc("As `to_timestamp`, for a wall-clock time.")
    .example("to_timestamp_ntz('9 Mar 26', 'd MMM yy')", "2026-03-09 00:00:00"),
    Function::new("lenient_timestamp(text: string, pattern: string) -> timestamp", |call| {
        let zone = call.zone()?;
        call.prepare_text(1, move |pattern| {
            let (parser, zone) = (DateParser::lenient(pattern)?, zone.clone());
            Ok(map(move |text: &[u8]| parser.parse_timestamp(text, &zone)))
        })
    })
    .doc("Not in Spark. The timestamp that a lenient `SimpleDateFormat` reads, as Talend jobs do: fields roll over, and trailing text is ignored.")
    .example("lenient_timestamp('2026-13-32 25h', 'yyyy-MM-dd HH')", "2027-02-02 01:00:00"),
];

pub(crate) fn date_format(call: &mut Call<'_>) -> Result<Term> {
    call.cast(0, &DataType::Timestamp)?;
    format(call, 1)
}

/// The first argument counts units of `unit` microseconds.
fn format(call: &mut Call<'_>, unit: i64) -> Result<Term> {
    let (zone, policy) = (call.zone()?, ParserPolicy::of_session(call.settings));
    call.prepare_text(1, move |pattern| {
        let (formatter, zone) = (DateFormatter::new(pattern, policy)?, zone.clone());
        Ok(write(move |out: &mut Vec<u8>, time: i64| formatter.write_timestamp(out, time.wrapping_mul(unit), &zone)))
    })
}

fn to_timestamp(call: &mut Call<'_>) -> Result<Term> {
    parse(call, default_timestamp_type(call.settings))
}

/// `result` is a date or timestamp type, or `BIGINT` for seconds.
fn parse(call: &mut Call<'_>, result: DataType) -> Result<Term> {
    let mode = if call.is_try() { CastMode::Try } else { CastMode::Explicit };
    if call.args.len() == 2 && call.type_of(0).is_numeric() {
        call.cast(0, &DataType::String)?;
    }
    if call.args.len() == 1 || call.type_of(0) != DataType::String {
        let source = call.type_of(0);
        return match (result, source) {
            (DataType::Long, DataType::TimestampNtz | DataType::Timestamp) => {
                call.with(map(|time: i64| time / MICROS_PER_SECOND).ignoring(&[1]))
            }
            (DataType::Long, _) => cast_term(
                call.args[0].cast(&DataType::Timestamp, call.settings)?.term,
                &DataType::Long,
                mode,
                call.settings,
            ),
            // Given a pattern, Spark takes the microseconds of either kind of timestamp as they are.
            (result, source) if call.args.len() == 2 => {
                let clock = if result == DataType::Date { DataType::Timestamp } else { result.clone() };
                let micros = call.args[0]
                    .cast(if source == DataType::Date { &DataType::Timestamp } else { &source }, call.settings)?;
                cast_term(unchanged().apply("with_same_micros", vec![micros.term], clock), &result, mode, call.settings)
            }
            (result, _) => Ok(call.args[0].cast_as(&result, mode, call.settings)?.term),
        };
    }
    let (zone, policy, raises) = (call.zone()?, ParserPolicy::of_session(call.settings), call.raises());
    call.returns(result.clone()).prepare_text(1, move |pattern| {
        let (parser, zone, result) = (DateParser::new(pattern, policy)?, zone.clone(), result.clone());
        let checker = parser.clone();
        let read = move |text: &[u8]| match result {
            DataType::TimestampNtz => parser.parse_timestamp_ntz(text),
            DataType::Date => parser.parse_timestamp(text, &zone).map(|instant| zone.day_and_time(instant).0.into()),
            DataType::Long => parser.parse_timestamp(text, &zone).map(|instant| instant / MICROS_PER_SECOND),
            _ => parser.parse_timestamp(text, &zone),
        };
        let logic = match policy {
            ParserPolicy::Exception => map(move |text: &[u8]| {
                read(text).map_or_else(|| checker.check_against_legacy(text).map(|()| None), |value| Ok(Some(value)))
            }),
            _ => map(read),
        };
        let pattern = pattern.to_owned();
        Ok(logic.or_raise(raises, move |row| {
            Error::new(
                "CANNOT_PARSE_TIMESTAMP",
                format!("'{}' is not a time of the form '{pattern}'.", row[0].as_str().unwrap_or_default()),
            )
            .with_help("Use try_to_timestamp or try_to_date to get NULL for such values.")
        }))
    })
}
