//! Java's literals, operators and casts.

use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType::{self, Boolean, Byte, Double, Float, Int, Long, Null, Short};

use super::{Java, Typed, mismatch};
use crate::schema::Column;
use crate::sql;

/// Narrowest first.
const NUMBERS: [DataType; 6] = [Byte, Short, Int, Long, Float, Double];

pub(super) fn rank(data_type: &DataType) -> Option<usize> {
    NUMBERS.iter().position(|number| number == data_type)
}

pub(super) fn class_type(class: &str) -> Option<DataType> {
    Some(match class.to_lowercase().as_str() {
        "boolean" => Boolean,
        "byte" => Byte,
        "short" => Short,
        "int" | "integer" => Int,
        "long" => Long,
        "float" => Float,
        "double" => Double,
        "string" => DataType::String,
        "date" => DataType::Timestamp,
        "bigdecimal" => Column::UNSCALED,
        _ => return None,
    })
}

pub(super) fn number(written: &str) -> Result<Typed> {
    let lower = written.to_lowercase();
    let (digits, is_long) = lower.strip_suffix('l').map_or((lower.as_str(), false), |digits| (digits, true));
    let whole = match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let real = digits.trim_end_matches(['f', 'd']);
    match whole {
        Some(whole) if is_long => Ok(Typed::certain(format!("{whole}L"), Long)),
        Some(whole) if i32::try_from(whole).is_ok() => Ok(Typed::certain(whole.to_string(), Int)),
        None if digits.contains(['.', 'e', 'f', 'd']) && real.parse::<f64>().is_ok() => Ok(if digits.ends_with('f') {
            Typed::certain(format!("{real}F"), Float)
        } else {
            Typed::certain(format!("{real}D"), Double)
        }),
        _ => Err(Error::new("INVALID_NUMERIC_LITERAL_RANGE", format!("Java has no number {written}."))),
    }
}

pub(super) fn converted(value: &Typed, to: &DataType) -> String {
    if value.data_type == *to { value.present() } else { sql::cast(&value.present(), to) }
}

/// Both unboxed, and widened to the type that Java computes in.
fn promoted(left: &Typed, right: &Typed) -> Option<(String, String, DataType)> {
    let common = NUMBERS[rank(&left.data_type)?.max(rank(&right.data_type)?).max(rank(&Int)?)].clone();
    Some((converted(left, &common), converted(right, &common), common))
}

fn unfit(operator: &str, operands: &[&Typed]) -> Error {
    mismatch(format!(
        "Java's `{operator}` does not take {}.",
        sql::joined(operands.iter().map(|operand| operand.data_type.sql()), " and ")
    ))
}

pub(super) fn unary(operator: &str, operand: &Typed) -> Result<Typed> {
    if operator == "!" {
        return Ok(Typed::certain(format!("(NOT {})", Java::truth(operand)?), Boolean));
    }
    let (value, _, data_type) = promoted(operand, operand).ok_or_else(|| unfit(operator, &[operand]))?;
    Ok(Typed::certain(
        if value.parse::<u32>().is_ok() { format!("{operator}{value}") } else { format!("({operator} {value})") },
        data_type,
    ))
}

pub(super) fn binary(operator: &str, left: &Typed, right: &Typed) -> Result<Typed> {
    let test = |sql: String| Ok(Typed::certain(sql, Boolean));
    let is_text = |operand: &Typed| operand.data_type == DataType::String && !operand.is_char;
    let are = |data_type: DataType| left.data_type == data_type && right.data_type == data_type;
    let not = if operator == "!=" { "NOT " } else { "" };
    match operator {
        "&&" | "||" | "&" | "|" if matches!(operator, "&&" | "||") || are(Boolean) => test(format!(
            "({} {} {})",
            Java::truth(left)?,
            if operator.starts_with('&') { "AND" } else { "OR" },
            Java::truth(right)?
        )),
        "+" if is_text(left) || is_text(right) => {
            Ok(Typed::certain(format!("concat({}, {})", left.printed(), right.printed()), DataType::String))
        }
        "==" | "!=" if left.data_type == Null => test(format!("({} IS {not}NULL)", right.sql)),
        "==" | "!=" if right.data_type == Null => test(format!("({} IS {not}NULL)", left.sql)),
        "==" | "!=" if are(Boolean) || are(DataType::String) && (left.is_char || right.is_char) => {
            test(format!("({not}{} = {})", left.present(), right.present()))
        }
        "==" | "!=" if rank(&left.data_type).is_none() => {
            Err(Error::not_implemented(format_args!("`{operator}` on objects, which compares their addresses,"))
                .with_help("Use `equals`."))
        }
        // Two boxed numbers are compared without unboxing, so null is no failure.
        "==" | "!=" if left.nullable && right.nullable && rank(&right.data_type).is_some() => {
            test(format!("({not}{} <=> {})", left.sql, right.sql))
        }
        _ => numeric(operator, promoted(left, right).ok_or_else(|| unfit(operator, &[left, right]))?),
    }
}

fn numeric(operator: &str, (left, right, data_type): (String, String, DataType)) -> Result<Typed> {
    let is_real = data_type.is_floating();
    let divisor = || match right.trim_end_matches('L').parse::<i64>() {
        Ok(1..) => right.clone(),
        _ => format!("coalesce(nullif({right}, 0), {})", sql::fail("java.lang.ArithmeticException: / by zero")),
    };
    let sql = match operator {
        // NaN is neither less than, equal to nor greater than anything.
        "==" | "<" | "<=" | ">" | ">=" if is_real => {
            format!("({left} {operator} {right} AND NOT isnan({left}) AND NOT isnan({right}))")
        }
        "!=" if is_real => format!("({left} != {right} OR isnan({left}))"),
        "/" if is_real => sql::cast(&format!("coalesce({left} / {right}, {left} * double('Infinity'))"), &data_type),
        "%" if is_real => sql::cast(&format!("coalesce({left} % {right}, double('NaN'))"), &data_type),
        "/" => sql::cast(&format!("{left} DIV {}", divisor()), &data_type),
        "%" => format!("({left} % {})", divisor()),
        "&" | "|" | "^" if is_real => return Err(mismatch(format!("Java's `{operator}` takes whole numbers."))),
        _ => format!("({left} {operator} {right})"),
    };
    Ok(Typed::certain(sql, if operator.starts_with(['=', '!', '<', '>']) { Boolean } else { data_type }))
}

pub(super) fn choice(condition: &str, then: &Typed, otherwise: &Typed) -> Result<Typed> {
    let case = |then: &str, otherwise: &str| format!("CASE WHEN {condition} THEN {then} ELSE {otherwise} END");
    let (a, b) = (&then.data_type, &otherwise.data_type);
    if a == b || *a == Null || *b == Null || matches!((a, b), (DataType::Decimal(_), DataType::Decimal(_))) {
        let (data_type, nullable) = (if *a == Null { b } else { a }.clone(), then.nullable || otherwise.nullable);
        return Ok(Typed {
            sql: case(&then.sql, &otherwise.sql),
            data_type,
            nullable,
            is_char: then.is_char && otherwise.is_char,
        });
    }
    let (then_sql, otherwise_sql, data_type) =
        promoted(then, otherwise).ok_or_else(|| unfit("?:", &[then, otherwise]))?;
    Ok(Typed::certain(case(&then_sql, &otherwise_sql), data_type))
}

/// A cast to a primitive converts. One to a class only asserts what `globalMap` gave.
pub(super) fn cast(class: &str, value: Typed) -> Result<Typed> {
    let to = class_type(class).ok_or_else(|| Error::not_implemented(format_args!("A cast to {class}")))?;
    match class.starts_with(char::is_lowercase) {
        _ if value.data_type == Null => Ok(Typed::new(sql::cast(&value.sql, &to), to)),
        _ if value.data_type == to => Ok(value),
        true if rank(&value.data_type).is_some() && rank(&to).is_some() => {
            Ok(Typed::certain(converted(&value, &to), to))
        }
        _ => Err(mismatch(format!("Java cannot cast {} to {class}.", value.data_type.sql()))),
    }
}
