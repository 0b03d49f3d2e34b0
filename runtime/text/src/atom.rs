//! Writing atomic values as CSV and JSON both spell them.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use firesteel_diagnostic::Result;
use firesteel_scalars::{DateFormatter, ParserPolicy, Zone, datetime, decimal, interval, number};
use firesteel_types::{CalendarInterval, DataType, Settings};

use crate::Options;
use crate::datetimes::zone;

#[derive(Clone, Debug)]
pub struct AtomWriter {
    zone: Zone,
    date: Option<DateFormatter>,
    timestamp: DateFormatter,
    timestamp_ntz: DateFormatter,
}

impl AtomWriter {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let formatter = |pattern| DateFormatter::new(pattern, ParserPolicy::of_session(settings));
        Ok(Self {
            zone: zone(options, settings)?,
            date: options.get("dateFormat").map(formatter).transpose()?,
            timestamp: formatter(
                options
                    .get("timestampFormat")
                    .or(options.get("firesteel.writtenTimestampFormat"))
                    .unwrap_or("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
            )?,
            timestamp_ntz: formatter(options.get("timestampNTZFormat").unwrap_or("yyyy-MM-dd'T'HH:mm:ss.SSS"))?,
        })
    }

    /// Appends a value that is not null, with no quoting. Nested values append nothing.
    pub fn write(&self, out: &mut Vec<u8>, array: &dyn Array, row: usize, data_type: &DataType) {
        let int = || array.as_primitive::<Int32Type>().value(row);
        let long = || array.as_primitive::<Int64Type>().value(row);
        match *data_type {
            DataType::Boolean => number::write_boolean(out, array.as_boolean().value(row)),
            DataType::Byte => number::write_long(out, array.as_primitive::<Int8Type>().value(row).into()),
            DataType::Short => number::write_long(out, array.as_primitive::<Int16Type>().value(row).into()),
            DataType::Int => number::write_long(out, int().into()),
            DataType::Long => number::write_long(out, long()),
            DataType::Float => number::write_float(out, array.as_primitive::<Float32Type>().value(row)),
            DataType::Double => number::write_double(out, array.as_primitive::<Float64Type>().value(row)),
            DataType::Decimal(of) if of.is_narrow() => decimal::write_scientific(out, long().into(), of.scale),
            DataType::Decimal(of) => {
                decimal::write_scientific(out, array.as_primitive::<Decimal128Type>().value(row), of.scale)
            }
            DataType::String => out.extend_from_slice(array.as_string_view().value(row).as_bytes()),
            DataType::Binary => out.extend_from_slice(array.as_binary_view().value(row)),
            DataType::Date => match &self.date {
                Some(pattern) => pattern.write_date(out, int()),
                None => datetime::write_date(out, int()),
            },
            DataType::Timestamp => self.timestamp.write_timestamp(out, long(), &self.zone),
            DataType::TimestampNtz => self.timestamp_ntz.write_timestamp_ntz(out, long()),
            DataType::YearMonthInterval(units) => interval::write_ansi(out, int().into(), units),
            DataType::DayTimeInterval(units) => interval::write_ansi(out, long(), units),
            DataType::CalendarInterval => {
                let value = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
                interval::write_calendar(
                    out,
                    CalendarInterval { months: value.months, days: value.days, micros: value.nanoseconds },
                );
            }
            DataType::Null | DataType::Array(_) | DataType::Map(_) | DataType::Struct(_) => {}
            DataType::Time | DataType::Variant => {}
        }
    }
}
