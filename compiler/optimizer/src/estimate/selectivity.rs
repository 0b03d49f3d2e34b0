//! The share of rows that pass a condition.

use firesteel_diagnostic::recurse;
use firesteel_logical::{CompareOp, Expr, ExprKind};

use super::columns::{Columns, as_number};

/// For a pattern, or any other function that says yes or no.
const FUNCTION: f64 = 0.1;
const EQUALITY: f64 = 0.05;
const INEQUALITY: f64 = 0.33;
/// Statistics that rule every row out may be stale, and an estimate of nothing hides every other cost.
const LEAST: f64 = 1e-7;

pub(crate) fn selectivity(condition: &Expr, columns: &Columns) -> f64 {
    let of = |operand: &Expr| recurse(|| selectivity(operand, columns));
    let one_value = |operand: &Expr| columns.known(operand).map_or(EQUALITY, |domain| 1.0 / domain.distinct);
    let share = match &condition.kind {
        ExprKind::Literal(value) => f64::from(u8::from(value.as_bool() == Some(true))),
        ExprKind::And(operands) => conjunction(operands, columns),
        ExprKind::Or(operands) => 1.0 - operands.iter().map(|operand| 1.0 - of(operand)).product::<f64>(),
        ExprKind::Not(operand) => (1.0 - of(operand)).max(EQUALITY),
        ExprKind::IsNull(operand) => columns.known(operand).map_or(0.0, |domain| domain.null_share).max(0.01),
        ExprKind::In { operand, list } if operand.as_column().is_some() => one_value(operand) * list.len() as f64,
        ExprKind::In { operand, list } => one_value(operand).max(EQUALITY) * list.len() as f64,
        ExprKind::Compare { op: CompareOp::NotEq, operands } => (1.0 - one_value(&operands[0])).max(0.5),
        ExprKind::Compare { op: CompareOp::Eq | CompareOp::NullSafeEq, operands } => {
            match (operands[0].as_column(), operands[1].as_literal()) {
                (Some(_), Some(_)) => one_value(&operands[0]),
                _ => one_value(&operands[0]).max(EQUALITY),
            }
        }
        ExprKind::Compare { .. } => bound(condition, columns).map_or(INEQUALITY, |(_, low, high)| high - low),
        ExprKind::Column(_) => 0.5,
        _ => FUNCTION,
    };
    share.clamp(LEAST, 1.0)
}

/// Two bounds on one column make a range; all else is taken to be independent.
fn conjunction(operands: &[Expr], columns: &Columns) -> f64 {
    let (mut ranges, mut share): (Vec<(&Expr, f64, f64)>, f64) = (Vec::new(), 1.0);
    for operand in operands {
        let Some((subject, low, high)) = bound(operand, columns) else {
            share *= recurse(|| selectivity(operand, columns));
            continue;
        };
        match ranges.iter_mut().find(|(known, ..)| *known == subject) {
            Some(range) => *range = (subject, range.1.max(low), range.2.min(high)),
            None => ranges.push((subject, low, high)),
        }
    }
    ranges.iter().fold(share, |share, (_, low, high)| share * (high - low).max(LEAST))
}

/// For an inequality with a constant: its subject, and the part of the subject's range that passes, from 0 to 1.
fn bound<'a>(condition: &'a Expr, columns: &Columns) -> Option<(&'a Expr, f64, f64)> {
    let ExprKind::Compare { op, operands } = &condition.kind else { return None };
    let [subject, constant] = &**operands;
    let (constant, (min, max)) = (as_number(constant.as_literal()?)?, columns.known(subject)?.range?);
    let step = if subject.data_type.is_floating() { f64::EPSILON } else { 1.0 };
    let below = |value: f64| ((value - min) / (max - min + step)).clamp(0.0, 1.0);
    match op {
        CompareOp::Less => Some((subject, 0.0, below(constant))),
        CompareOp::LessEq => Some((subject, 0.0, below(constant + step))),
        CompareOp::Greater => Some((subject, below(constant + step), 1.0)),
        CompareOp::GreaterEq => Some((subject, below(constant), 1.0)),
        _ => None,
    }
}
