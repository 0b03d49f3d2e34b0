//! Properties of the single-value logic, against plain twins and the time zone library. What Spark itself gives is
//! recorded by the cases under `tests/cases/functions`.

use firesteel_scalars::civil::{Date, MICROS_PER_SECOND, days_in_month, iso_week, weekday};
use firesteel_scalars::decimal::{self, Decimal, Rounding};
use firesteel_scalars::{DateFormatter, DateParser, ParserPolicy, Zone, datetime, interval, number};
use firesteel_types::{DecimalType, IntervalUnit, IntervalUnits};

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out);
    out
}

#[test]
fn the_calendar_matches_jiffs() {
    let (mut random, epoch) = (fastrand::Rng::with_seed(1), jiff::civil::date(1970, 1, 1));
    for days in (0..5000).map(|_| random.i32(-4_000_000..2_900_000)) {
        let (ours, theirs) = (Date::from_days(days), epoch + jiff::SignedDuration::from_hours(24 * i64::from(days)));
        assert_eq!(
            (ours.year, ours.month, ours.day),
            (theirs.year().into(), theirs.month() as u32, theirs.day() as u32)
        );
        assert_eq!(days_in_month(ours.year, ours.month), theirs.days_in_month() as u32);
        assert_eq!(
            (weekday(days), ours.day_of_year()),
            (theirs.weekday().to_monday_zero_offset() as u32, theirs.day_of_year() as u32)
        );
        assert_eq!(iso_week(days), (theirs.iso_week_date().year().into(), theirs.iso_week_date().week() as u32));
    }
}

#[test]
fn dates_and_timestamps_read_back_over_their_whole_range() {
    let mut random = fastrand::Rng::with_seed(2);
    for (days, local) in [(i32::MIN, i64::MIN), (i32::MAX, i64::MAX)]
        .into_iter()
        .chain((0..2000).map(|_| (random.i32(..) >> random.u8(..20), random.i64(..) >> random.u8(..30))))
    {
        assert_eq!(datetime::parse_date(&written(|out| datetime::write_date(out, days))), Some(days));
        assert_eq!(
            datetime::parse_timestamp_ntz(&written(|out| datetime::write_timestamp_ntz(out, local)), false),
            Some(local)
        );
    }
}

#[test]
fn offset_tables_match_the_zone_database() {
    let mut random = fastrand::Rng::with_seed(3);
    for name in ["America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia"] {
        let (ours, theirs) = (Zone::named(name).unwrap(), jiff::tz::TimeZone::get(name).unwrap());
        let changes = theirs.following(jiff::Timestamp::MIN).take(400).map(|change| change.timestamp().as_second());
        for second in changes
            .flat_map(|at| [at - 3000, at - 1, at, at + 3000])
            .chain((0..500).map(|_| random.i64(-5_000_000_000..200_000_000_000)))
        {
            let instant = jiff::Timestamp::from_second(second).unwrap();
            assert_eq!(
                ours.offset_at(second * MICROS_PER_SECOND),
                theirs.to_offset(instant).seconds(),
                "{name} {instant}"
            );
            let local = second + i64::from(theirs.to_offset(instant).seconds()) - 1800;
            let wall_clock = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::from_second(local).unwrap());
            let expected = theirs.to_timestamp(wall_clock).unwrap().as_microsecond();
            assert_eq!(ours.to_instant(local * MICROS_PER_SECOND), Some(expected), "{name} {wall_clock}");
        }
    }
}

#[test]
fn patterns_read_what_they_write() {
    let (mut random, zone) = (fastrand::Rng::with_seed(4), Zone::named("Europe/Paris").unwrap());
    for pattern in ["yyyy-MM-dd'T'HH:mm:ssXXX", "yyyyMMddHHmmssZ", "d MMMM y G, h:m:s a XXX", "yyyy DDD kk mm ss Z"] {
        for policy in [ParserPolicy::Corrected, ParserPolicy::Legacy] {
            let (formatter, parser) =
                (DateFormatter::new(pattern, policy).unwrap(), DateParser::new(pattern, policy).unwrap());
            for instant in (0..200).map(|_| random.i64(0..4_000_000_000) * MICROS_PER_SECOND) {
                let text = written(|out| formatter.write_timestamp(out, instant, &zone));
                assert_eq!(parser.parse_timestamp(&text, &Zone::UTC), Some(instant), "{}", text.escape_ascii());
            }
        }
    }
}

#[test]
fn numbers_and_intervals_read_back() {
    let mut random = fastrand::Rng::with_seed(5);
    let units = IntervalUnits { start: IntervalUnit::Day, end: IntervalUnit::Second };
    for _ in 0..5000 {
        let (long, double) = (random.i64(..) >> random.u8(..64), f64::from_bits(random.u64(..) >> random.u8(..3)));
        assert_eq!(number::parse_long(&written(|out| number::write_long(out, long)), false), Some(long));
        let read = number::parse_double(&written(|out| number::write_double(out, double))).unwrap();
        assert!(read == double || (read.is_nan() && double.is_nan()));
        assert_eq!(interval::parse_ansi(&written(|out| interval::write_ansi(out, long, units)), units).unwrap(), long);
        let (digits, of) =
            (random.i128(..) >> random.u8(2..127), DecimalType { precision: 38, scale: random.u8(..=38) });
        assert_eq!(decimal::parse(&written(|out| decimal::write_scientific(out, digits, of.scale)), of), Ok(digits));
    }
}

#[test]
fn rounding_a_double_matches_rounding_its_text() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let value = (random.i64(..) >> random.u8(15..60)) as f64 / 10f64.powi(random.i32(0..8));
        let to = DecimalType { precision: 38, scale: random.u8(..8) };
        assert_eq!(decimal::from_double(value, to), decimal::parse(value.to_string().as_bytes(), to).ok(), "{value}");
    }
}

/// Zeros behind the point push the same operands off the 128-bit paths and onto the 256-bit ones.
#[test]
fn wide_arithmetic_matches_narrow() {
    let mut random = fastrand::Rng::with_seed(7);
    let to = DecimalType { precision: 38, scale: 3 };
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| Decimal::new((random.i32(..) >> random.u8(..32)).into(), random.u8(..5)));
        let padded =
            |value: Decimal| Decimal::new(decimal::shift(value.digits, 28, Rounding::Down).unwrap(), value.scale + 28);
        for operation in [Decimal::plus, Decimal::times, Decimal::over, Decimal::remainder] {
            assert_eq!(operation(padded(a), padded(b), to), operation(a, b, to), "{a:?} {b:?}");
        }
    }
}
