//! Constant folding, and the identities that put conditions into the forms that other rules and the scans know.

use firesteel_diagnostic::Result;
use firesteel_expr::Volatility;
use firesteel_logical::{CompareOp, Expr, ExprKind, Query};
use firesteel_types::{DataType, Value};

use crate::conditions::deduplicated;

pub(crate) fn fold_constants(query: &mut Query) -> Result<()> {
    query.plan.rewrite(&mut |plan| plan.exprs_mut().into_iter().for_each(simplify));
    Ok(())
}

pub(crate) fn simplify(expr: &mut Expr) {
    expr.rewrite(&mut simplify_node);
}

/// The operands are already simple.
fn simplify_node(expr: &mut Expr) {
    if let Some(simpler) = folded(expr).map(|value| Expr::literal(value, DataType::Null)).or_else(|| identity(expr)) {
        let span = if simpler.span.is_none() { expr.span } else { simpler.span };
        *expr = Expr { data_type: expr.data_type.clone(), span, ..simpler };
    }
}

/// An expression that fails is left to fail when a row reaches it, which none may.
fn folded(expr: &Expr) -> Option<Value> {
    let is_null = |operand: &Expr| operand.as_literal().is_some_and(Value::is_null);
    let is_known = |operand: &Expr| match operand.kind {
        ExprKind::Lambda { .. } => operand.is_foldable(),
        _ => operand.as_literal().is_some(),
    };
    match &expr.kind {
        ExprKind::Column(_) | ExprKind::Literal(_) | ExprKind::Lambda { .. } | ExprKind::Subquery(_) => None,
        ExprKind::Call { function, .. } if function.volatility != Volatility::Immutable => None,
        ExprKind::Call { function, args } if function.strict && args.iter().any(is_null) && !expr.is_fallible() => {
            Some(Value::Null)
        }
        ExprKind::Try(operand) if operand.is_foldable() => expr.evaluate().ok(),
        _ => expr.operands().into_iter().all(is_known).then(|| expr.evaluate().ok())?,
    }
}

fn identity(expr: &mut Expr) -> Option<Expr> {
    match &mut expr.kind {
        ExprKind::And(operands) => Some(conjunction(std::mem::take(operands))),
        ExprKind::Or(operands) => Some(disjunction(std::mem::take(operands))),
        ExprKind::Not(operand) => Some(negation(operand.take())),
        ExprKind::Compare { op, operands } => {
            if operands[0].as_literal().is_some() {
                operands.swap(0, 1);
                *op = op.flipped();
            }
            let [operand, constant] = &mut **operands;
            unwrap_cast(operand, std::slice::from_mut(constant));
            let wanted = constant.as_literal()?.as_bool().filter(|_| *op == CompareOp::Eq)?;
            Some(if wanted { operand.take() } else { negation(operand.take()) })
        }
        ExprKind::In { operand, list } => {
            unwrap_cast(operand, list);
            (list.len() == 1).then(|| Expr::compare(CompareOp::Eq, operand.take(), list.remove(0)))
        }
        ExprKind::Case { branches, otherwise } => {
            branches.retain(|(when, _)| when.as_literal().is_none_or(|value| value.as_bool() == Some(true)));
            if let Some(certain) = branches.iter().position(|(when, _)| when.as_literal().is_some()) {
                **otherwise = branches.drain(certain..).next()?.1;
            }
            branches.is_empty().then(|| otherwise.take())
        }
        ExprKind::Coalesce(operands) if operands.len() == 1 => operands.pop(),
        _ => None,
    }
}

fn conjunction(operands: Vec<Expr>) -> Expr {
    let operands = deduplicated(operands.into_iter().flat_map(Expr::into_conjuncts).collect());
    if operands.contains(&Expr::boolean(false)) { Expr::boolean(false) } else { Expr::and(operands) }
}

/// `(a AND b) OR (a AND c)` => `a AND (b OR c)`, which can uncover a join's key.
fn disjunction(operands: Vec<Expr>) -> Expr {
    let mut operands = deduplicated(operands.into_iter().flat_map(Expr::into_disjuncts).collect());
    operands.retain(|operand| *operand != Expr::boolean(false));
    if operands.contains(&Expr::boolean(true)) {
        return Expr::boolean(true);
    }
    if operands.len() <= 1 {
        return Expr::or(operands);
    }
    let mut branches: Vec<Vec<Expr>> = operands.into_iter().map(Expr::into_conjuncts).collect();
    let is_common = |part: &&Expr| branches[1..].iter().all(|branch| branch.contains(part)) && !part.is_volatile();
    let mut common: Vec<Expr> = branches[0].iter().filter(is_common).cloned().collect();
    branches.iter_mut().for_each(|branch| branch.retain(|part| !common.contains(part)));
    if branches.iter().all(|branch| !branch.is_empty()) {
        let rest: Vec<_> = branches.into_iter().map(Expr::and).collect();
        common.push(as_in_list(&rest).unwrap_or_else(|| Expr::or(rest)));
    }
    Expr::and(common)
}

/// `a = 1 OR a = 2` => `a IN (1, 2)`.
fn as_in_list(operands: &[Expr]) -> Option<Expr> {
    let (operand, ..) = operands.first()?.as_equality().filter(|(operand, ..)| !operand.is_volatile())?;
    let constant = |equality: &Expr| match equality.as_equality()? {
        (left, right, false) if left == operand && right.as_literal().is_some() => Some(right.clone()),
        _ => None,
    };
    let list = operands.iter().map(constant).collect::<Option<_>>()?;
    Some(Expr::new(ExprKind::In { operand: Box::new(operand.clone()), list }, DataType::Boolean, true))
}

fn negation(mut operand: Expr) -> Expr {
    let negate_all = |operands: &mut Vec<Expr>| -> Vec<Expr> {
        operands.drain(..).map(|operand| firesteel_diagnostic::recurse(|| negation(operand))).collect()
    };
    match &mut operand.kind {
        ExprKind::Not(inner) => inner.take(),
        ExprKind::And(operands) => Expr::or(negate_all(operands)),
        ExprKind::Or(operands) => Expr::and(negate_all(operands)),
        ExprKind::Compare { op, .. } if *op != CompareOp::NullSafeEq => {
            *op = op.negated().unwrap_or(*op);
            operand
        }
        _ => operand.negated(),
    }
}

/// `CAST(a AS BIGINT) = 1L` => `a = 1`, so that the column is compared as it is stored, and against its statistics.
fn unwrap_cast(operand: &mut Expr, constants: &mut [Expr]) -> Option<()> {
    let ExprKind::Call { function, args } = &mut operand.kind else { return None };
    let [inner] = &mut args[..] else { return None };
    if !function.is_widening_cast(&inner.data_type, &operand.data_type) {
        return None;
    }
    let narrowed = |constant: &Expr| narrowed(constant.as_literal()?, &operand.data_type, &inner.data_type);
    let values = constants.iter().map(narrowed).collect::<Option<Vec<_>>>()?;
    for (constant, value) in constants.iter_mut().zip(values) {
        *constant = Expr::literal(value, inner.data_type.clone()).at(constant.span);
    }
    *operand = inner.take();
    Some(())
}

/// The same value in the narrower type, if that has it.
fn narrowed(value: &Value, wide: &DataType, narrow: &DataType) -> Option<Value> {
    match (value, wide, narrow) {
        (&Value::Int(number), _, DataType::Int) => i32::try_from(number).is_ok().then(|| value.clone()),
        (&Value::Int(number), _, DataType::Short) => i16::try_from(number).is_ok().then(|| value.clone()),
        (&Value::Int(number), _, DataType::Byte) => i8::try_from(number).is_ok().then(|| value.clone()),
        (&Value::Decimal(digits), DataType::Decimal(wide), DataType::Decimal(narrow)) => {
            let unit = 10i128.pow((wide.scale - narrow.scale).into());
            let fits = digits % unit == 0 && (digits / unit).abs() < 10i128.pow(narrow.precision.into());
            fits.then(|| Value::Decimal(digits / unit))
        }
        _ => None,
    }
}
