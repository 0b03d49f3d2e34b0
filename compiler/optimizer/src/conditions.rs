//! What can be said of a condition without running it.

use firesteel_diagnostic::recurse;
use firesteel_logical::{ColumnSet, CompareOp, Expr, ExprKind};

/// Whether `condition` cannot be true for a row in which all of `columns` are null.
pub(crate) fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    recurse(|| match &condition.kind {
        ExprKind::And(operands) => operands.iter().any(|operand| rejects_nulls(operand, columns)),
        ExprKind::Or(operands) => operands.iter().all(|operand| rejects_nulls(operand, columns)),
        ExprKind::Not(inner) => match &inner.kind {
            ExprKind::IsNull(operand) => is_null_with(operand, columns),
            _ => is_null_with(inner, columns),
        },
        _ => is_null_with(condition, columns),
    })
}

/// Whether `expr` is null whenever all of `columns` are.
pub(crate) fn is_null_with(expr: &Expr, columns: &ColumnSet) -> bool {
    let follows = |operand: &Expr| recurse(|| is_null_with(operand, columns));
    match &expr.kind {
        ExprKind::Column(id) => columns.contains(id),
        ExprKind::Literal(value) => value.is_null(),
        ExprKind::Call { function, args } => function.strict && args.iter().any(follows),
        ExprKind::Compare { op, operands } => *op != CompareOp::NullSafeEq && operands.iter().any(follows),
        ExprKind::Not(operand) | ExprKind::Try(operand) => follows(operand),
        ExprKind::In { operand, list } => !list.is_empty() && follows(operand),
        ExprKind::Coalesce(operands) => operands.iter().all(follows),
        ExprKind::Case { branches, otherwise } => {
            follows(otherwise) && branches.iter().all(|(when, then)| follows(then) || rejects_nulls(when, columns))
        }
        _ => false,
    }
}

/// A condition on `columns` alone that holds whenever `condition` does, and that cannot fail.
///
/// From `(a = 1 AND b = 2) OR (a = 3 AND b = 4)` follows `a = 1 OR a = 3`.
pub(crate) fn implied_on(condition: &Expr, columns: &ColumnSet) -> Option<Expr> {
    let implied = |operand: &Expr| recurse(|| implied_on(operand, columns));
    match &condition.kind {
        ExprKind::And(operands) => {
            let parts: Vec<_> = operands.iter().filter_map(implied).collect();
            (!parts.is_empty()).then(|| Expr::and(parts))
        }
        ExprKind::Or(operands) => operands.iter().map(implied).collect::<Option<Vec<_>>>().map(Expr::or),
        _ => (is_harmless(condition) && condition.columns().is_subset(columns)).then(|| condition.clone()),
    }
}

/// It may be evaluated again, and on rows that the query would not have given it.
pub(crate) fn is_harmless(expr: &Expr) -> bool {
    !expr.is_fallible() && !expr.is_volatile()
}

/// `exprs` without repeats, in order. Volatile ones never repeat.
pub(crate) fn deduplicated(exprs: Vec<Expr>) -> Vec<Expr> {
    let mut seen = foldhash::HashSet::default();
    let is_new: Vec<bool> = exprs.iter().map(|expr| seen.insert(expr) || expr.is_volatile()).collect();
    exprs.into_iter().zip(is_new).filter_map(|(expr, is_new)| is_new.then_some(expr)).collect()
}
