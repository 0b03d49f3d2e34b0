//! Casts: which there are, and how each converts.

mod nested;
mod numeric;
mod parse;
mod temporal;
mod variant;

use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Settings, Value};
use firesteel_vector::Vector;
pub use numeric::{integer_range, within};
pub use parse::special_datetime;
pub use variant::{fits_variant, to_variant};

use crate::coercion::{as_decimal, is_atomic, numeric_rank};
use crate::rows::{Builder, TextColumn};
use crate::text::{TextStyle, TextWriter, literal_sql_in};
use crate::{Argument, Logic, Term, batch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastMode {
    /// `CAST`.
    Explicit,
    /// `TRY_CAST`: the casts of ANSI mode, with null for each error.
    Try,
    /// What coercion asked for.
    Implicit,
    /// Into a table's column, by `spark.sql.storeAssignmentPolicy`.
    Store,
}

/// Converts `Argument(0)` to `to`.
pub fn cast(argument: &Argument, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Term> {
    cast_argument(Term::argument(0, argument), argument, to, mode, settings)
}

/// As [`cast_term`], for a term that `argument` describes.
pub(crate) fn cast_argument(
    term: Term,
    argument: &Argument,
    to: &DataType,
    mode: CastMode,
    settings: &Settings,
) -> Result<Term> {
    if let (Some(Value::String(text)), true) = (&argument.constant, to.is_datetime())
        && let Some(term) = special_datetime(text, to, settings)?
    {
        return Ok(term);
    }
    // `CAST(1 AS INT)` is no literal, and so has ten digits beside a decimal.
    if argument.is_literal
        && argument.data_type == *to
        && to.is_integral()
        && matches!(mode, CastMode::Explicit | CastMode::Try)
    {
        return Ok(unchanged().apply("cast", vec![term], to.clone()));
    }
    cast_term(term, to, mode, settings)
}

/// A cast by the rules of ANSI mode, whether that is on or not.
pub fn strict_cast(term: Term, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Term> {
    cast_by(term, to, mode, true, settings)
}

pub fn cast_term(term: Term, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Term> {
    let is_legacy_store =
        || settings.get("spark.sql.storeAssignmentPolicy").is_some_and(|p| p.eq_ignore_ascii_case("legacy"));
    let ansi = match mode {
        CastMode::Explicit | CastMode::Implicit => settings.ansi(),
        CastMode::Try => true,
        CastMode::Store => !is_legacy_store(),
    };
    cast_by(term, to, mode, ansi, settings)
}

fn cast_by(term: Term, to: &DataType, mode: CastMode, ansi: bool, settings: &Settings) -> Result<Term> {
    let from = &term.data_type;
    if from == to {
        return Ok(term);
    }
    if mode == CastMode::Store && ansi && !can_store(from, to) {
        let message = format!("A value of type {} cannot be stored safely as {}.", from.sql(), to.sql());
        return Err(Error::new("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", message).with_help("Add a CAST."));
    }
    if !can_cast(from, to, ansi, mode == CastMode::Try || !ansi) {
        let error = Error::new(
            "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
            format!("There is no cast from {} to {}.", from.sql(), to.sql()),
        );
        let only_legacy = mode != CastMode::Try && can_cast(from, to, false, true);
        return Err(if only_legacy {
            error.with_help("There is one with spark.sql.ansi.enabled=false.")
        } else {
            error
        });
    }
    let needs_zone = [from, to]
        .iter()
        .any(|data_type| data_type.contains(&|part| matches!(part, DataType::Timestamp | DataType::Variant)));
    let zone = if needs_zone { Zone::of_session(settings)? } else { Zone::UTC };
    let logic = Caster { ansi, mode, zone }.logic(from, to);
    let name = if mode == CastMode::Try { "try_cast" } else { "cast" };
    Ok(logic.apply_with(name, vec![term], to.clone(), |function| {
        function.variant = if ansi == settings.ansi() || mode == CastMode::Try { "" } else { "[ansi]" }.into();
    }))
}

/// `quiet` says that a value which does not convert gives null, which a map's key cannot be.
fn can_cast(from: &DataType, to: &DataType, ansi: bool, quiet: bool) -> bool {
    use DataType::*;
    let is_exact = |data_type: &DataType| data_type.is_integral() || matches!(data_type, Decimal(_));
    match (from, to) {
        (Null, _) | (_, String) => true,
        (Variant, _) => fits_variant(to, true),
        (_, Variant) => fits_variant(from, false),
        (Time, _) | (_, Time) => from == to || is_exact(to),
        (Array(from), Array(to)) => can_cast(&from.element, &to.element, ansi, quiet),
        (Map(from), Map(to)) => {
            can_cast(&from.key, &to.key, ansi, quiet)
                && !(quiet && from.key != Null && can_give_null(&from.key, &to.key))
                && can_cast(&from.value, &to.value, ansi, quiet)
        }
        (Struct(from), Struct(to)) => {
            from.len() == to.len()
                && from.iter().zip(to.iter()).all(|(a, b)| can_cast(&a.data_type, &b.data_type, ansi, quiet))
        }
        _ if from == to => true,
        (String, _) => is_atomic(to) || *to == CalendarInterval,
        (YearMonthInterval(_), YearMonthInterval(_)) | (DayTimeInterval(_), DayTimeInterval(_)) => true,
        (YearMonthInterval(_) | DayTimeInterval(_), other) | (other, YearMonthInterval(_) | DayTimeInterval(_)) => {
            is_exact(other)
        }
        _ if from.is_datetime() && to.is_datetime() => true,
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) if other.is_numeric() => true,
        _ if from.is_numeric() && to.is_numeric() => true,
        _ if ansi => false,
        (_, Binary) => from.is_integral(),
        (Date | Timestamp, Boolean) | (Boolean, Timestamp) => true,
        (Date, _) => to.is_numeric(),
        _ => false,
    }
}

/// Whether ANSI's rules let a value of `from` be stored as `to`. They also decide implicit casts in ANSI mode.
pub(crate) fn can_store(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Array(from), Array(to)) => can_store(&from.element, &to.element),
        (Map(from), Map(to)) => can_store(&from.key, &to.key) && can_store(&from.value, &to.value),
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(a, b)| can_store(&a.data_type, &b.data_type))
        }
        (Null, _) | (YearMonthInterval(_), YearMonthInterval(_)) | (DayTimeInterval(_), DayTimeInterval(_)) => true,
        (_, String) => !from.is_nested(),
        _ => from == to || (from.is_numeric() && to.is_numeric()) || (from.is_datetime() && to.is_datetime()),
    }
}

/// Whether the cast can turn a value into null when ANSI mode is off.
pub fn can_give_null(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        _ if from == to => false,
        (Null, _) | (_, String) | (String, Binary) | (Date, Timestamp | TimestampNtz) | (Timestamp, Date) => false,
        (String | Date, _) | (Float | Double, Timestamp) | (Timestamp, Byte | Short | Int) => true,
        (Boolean, Decimal(to)) => to.precision == to.scale,
        (_, Decimal(to)) => as_decimal(from).filter(|_| !from.is_floating()).is_none_or(|from| {
            let rounds_up = u8::from(to.scale < from.scale);
            to.precision - to.scale < from.precision - from.scale + rounds_up
        }),
        _ => to.is_integral() && from.is_numeric() && !from.is_integral(),
    }
}

#[derive(Clone)]
struct Caster {
    ansi: bool,
    mode: CastMode,
    zone: Zone,
}

impl Caster {
    fn logic(&self, from: &DataType, to: &DataType) -> Logic {
        use DataType::*;
        match (from, to) {
            _ if from == to => unchanged(),
            (Null, _) => all_null(),
            (Variant, _) => self.unwrap_variant(),
            (_, Variant) => to_variant(),
            (Byte | Short | Int | Long, String) => crate::rows::write(firesteel_scalars::number::write_long),
            (Date, String) => crate::rows::write(firesteel_scalars::datetime::write_date),
            (_, String) => self.as_string(),
            (String, _) => self.parse(to),
            _ if from.is_nested() => self.nested(from, to),
            (Date, _) if !to.is_datetime() => all_null(),
            _ if numeric_rank(from).is_some() || matches!(from, Decimal(_) | Boolean) => self.number(from, to),
            _ => self.temporal(from, to),
        }
    }

    fn as_string(&self) -> Logic {
        let (zone, style) = (self.zone.clone(), if self.ansi { TextStyle::Cast } else { TextStyle::LegacyCast });
        batch(move |input| {
            let writer = TextWriter::new(&input.array(0), &input.types[0], style, &zone);
            TextColumn::build(input, input.nulls(), |out, row| writer.write_value(row, out))
        })
    }

    /// Whether a value that does not convert is an error rather than a null.
    fn raises(&self) -> bool {
        self.ansi && self.mode != CastMode::Try
    }

    /// `logic`, whose nulls stand for values too large for `to`.
    fn checked(&self, logic: Logic, from: &DataType, to: &DataType, raise: bool) -> Logic {
        let (from, to, zone, mode) = (from.clone(), to.clone(), self.zone.clone(), self.mode);
        logic.or_raise(raise && mode != CastMode::Try, move |row| {
            let class = match to {
                _ if mode == CastMode::Store => "CAST_OVERFLOW_IN_TABLE_INSERT",
                DataType::Decimal(_) => "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
                _ => "CAST_OVERFLOW",
            };
            Error::new(class, format!("{} does not fit in {}.", literal_sql_in(&row[0], &from, &zone), to.sql()))
                .with_help(TRY_CAST_HELP)
        })
    }
}

const TRY_CAST_HELP: &str = "Use try_cast to get NULL for such values.";

/// The column as it is, for types that are stored alike.
pub fn unchanged() -> Logic {
    batch(|input| Ok(input.args[0].clone()))
}

fn all_null() -> Logic {
    batch(|input| Ok(Vector::nulls_of(input.result, input.rows))).making_nulls()
}
