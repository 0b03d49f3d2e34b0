//! Comparisons and logic. The evaluator computes them; here their operands get one type.

use firesteel_binding::coercion::{comparison_type, same_structure};
use firesteel_binding::{Call, Naming, Operand, Term};
use firesteel_diagnostic::Result;
use firesteel_expr::CompareOp;
use firesteel_scalars::decimal::{self, Rounding};
use firesteel_types::{DataType, Value};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("= or ==(left: any, right: any) -> boolean", |call| compare(call, CompareOp::Eq))
        .all_named("($0 = $1)")
        .doc("Whether the two are equal. NaN equals NaN.")
        .example("1 = '1'", "true"),
    Function::new("!= or <>(left: any, right: any) -> boolean", |call| compare(call, CompareOp::NotEq))
        .all_named("(NOT ($0 = $1))")
        .doc("Whether the two differ.")
        .example("1 != 2", "true"),
    Function::new("<=> or equal_null(left: any, right: any) -> boolean", |call| compare(call, CompareOp::NullSafeEq))
        .named("($0 <=> $1)")
        .doc("Whether the two are equal or both null. Never null.")
        .example("1 <=> NULL", "false"),
    Function::new("<(left: any, right: any) -> boolean", |call| compare(call, CompareOp::Less))
        .named("($0 < $1)")
        .doc("Whether `left` is the lesser.")
        .example("1.5 < 2", "true"),
    Function::new("<=(left: any, right: any) -> boolean", |call| compare(call, CompareOp::LessEq))
        .named("($0 <= $1)")
        .doc("Whether `left` is at most `right`.")
        .example("'b' <= 'ab'", "false"),
    Function::new(">(left: any, right: any) -> boolean", |call| compare(call, CompareOp::Greater))
        .named("($0 > $1)")
        .doc("Whether `left` is the greater.")
        .example("DATE '2026-02-01' > '2026-1-31'", "true"),
    Function::new(">=(left: any, right: any) -> boolean", |call| compare(call, CompareOp::GreaterEq))
        .named("($0 >= $1)")
        .doc("Whether `left` is at least `right`.")
        .example("array(1, 2) >= array(1)", "true"),
    Function::new("between(value: any, low: any, high: any) -> boolean", |call| {
        let [value, low, high] = [0, 1, 2].map(|position| &call.args[position]);
        Ok(comparison(call, CompareOp::GreaterEq, value, low)?.and(comparison(call, CompareOp::LessEq, value, high)?))
    })
    .doc("Whether `value` is from `low` to `high`, both included.")
    .example("3 BETWEEN 1 AND 3", "true"),
    Function::new("in(value: any, item: any, more...: any) -> boolean", bind_in)
        .doc("Whether `value` equals an item. Null if it equals none and one is null.")
        .example("2 IN (1, NULL)", "NULL"),
    Function::new("and(left: any, right: any) -> boolean", |call| connective(call, Term::and))
        .named("($0 AND $1)")
        .doc("False if either is, and otherwise null if either is.")
        .example("false AND NULL", "false"),
    Function::new("or(left: any, right: any) -> boolean", |call| connective(call, Term::or))
        .named("($0 OR $1)")
        .doc("True if either is, and otherwise null if either is.")
        .example("true OR NULL", "true"),
    Function::new("not or !(condition: boolean) -> boolean", |call| Ok(call.term(0).negated()))
        .all_named("(NOT $0)")
        .doc("The opposite; null for null.")
        .example("NOT true", "false"),
    Function::new("isnull(value: any) -> boolean", |call| Ok(call.term(0).null_test()))
        .named("($0 IS NULL)")
        .doc("Whether `value` is null.")
        .example("isnull(0)", "false"),
    Function::new("isnotnull(value: any) -> boolean", |call| Ok(call.term(0).null_test().negated()))
        .named("($0 IS NOT NULL)")
        .doc("Whether `value` is not null.")
        .example("isnotnull('')", "true"),
];

fn compare(call: &mut Call<'_>, op: CompareOp) -> Result<Term> {
    for (position, op) in [(1, op), (0, op.flipped())] {
        if call.args[1 - position].data_type().is_integral()
            && let Some(bound) = integer_bound(&call.args[position], op)
        {
            call.args[position] = Operand::literal(Value::Int(bound), DataType::Long);
        }
    }
    comparison(call, op, &call.args[0], &call.args[1])
}

/// The integer that can stand for a decimal literal on the right of `op`, when an integer is on the left.
fn integer_bound(operand: &Operand, op: CompareOp) -> Option<i64> {
    let (Some(Value::Decimal(digits)), DataType::Decimal(of), true) =
        (&operand.constant, operand.data_type(), operand.is_literal)
    else {
        return None;
    };
    let rounding = match op {
        CompareOp::Greater | CompareOp::LessEq => Rounding::Floor,
        CompareOp::GreaterEq | CompareOp::Less => Rounding::Ceiling,
        _ => return None,
    };
    decimal::shift(*digits, -i64::from(of.scale), rounding)?.try_into().ok()
}

pub(crate) fn comparison(call: &Call<'_>, op: CompareOp, left: &Operand, right: &Operand) -> Result<Term> {
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::NotEq | CompareOp::NullSafeEq);
    let common = match (left.data_type(), right.data_type()) {
        (DataType::Boolean, number) | (number, DataType::Boolean) if number.is_numeric() => {
            (is_equality && !call.ansi()).then(|| number.clone())
        }
        _ => comparison_type(left, right, call.settings),
    };
    let common = common.ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"))?;
    call.require_orderable(&common)?;
    let operand = |operand: &Operand| Ok(operand.cast(&common, call.settings)?.term);
    Ok(Term::compare(op, operand(left)?, operand(right)?))
}

fn bind_in(call: &mut Call<'_>) -> Result<Term> {
    let names: Vec<_> = call.args.iter().map(|arg| arg.naming.clone()).collect();
    call.set_naming(Naming::template("($0 IN ($1))", &[names[0].clone(), Naming::template("$*", &names[1..])]));
    let first = call.type_of(0);
    if call.args.iter().all(|arg| same_structure(arg.data_type(), &first)) {
        (1..call.args.len()).try_for_each(|position| call.cast(position, &first))?;
    } else {
        call.unify(0..call.args.len())?;
    }
    call.require_orderable(&call.type_of(0))?;
    Ok(call.term(0).among(call.terms().split_off(1)))
}

fn connective(call: &mut Call<'_>, connect: fn(Term, Term) -> Term) -> Result<Term> {
    let has_boolean = call.args.iter().any(|arg| *arg.data_type() == DataType::Boolean);
    for position in 0..2 {
        match call.type_of(position) {
            DataType::Boolean | DataType::Null => {}
            DataType::String if call.ansi() && has_boolean => {}
            _ => return Err(call.mismatch("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES")),
        }
        call.cast(position, &DataType::Boolean)?;
    }
    Ok(connect(call.term(0), call.term(1)))
}
