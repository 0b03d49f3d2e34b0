//! Whether two expressions are the same, as a select item must be to match a grouping key.

use std::mem::discriminant;

use firesteel_diagnostic::recurse;
use firesteel_grammar::ast;
use firesteel_logical::{ColumnId, CompareOp, Expr, ExprKind, Subquery};

/// Looks past the order of commutative operands and the identities of parameters. `subqueries` has the text of each.
pub(crate) fn same_expr(a: &Expr, b: &Expr, subqueries: &[(ColumnId, ast::Query)]) -> bool {
    Comparison { subqueries, parameters: vec![] }.same(a, b)
}

struct Comparison<'a> {
    subqueries: &'a [(ColumnId, ast::Query)],
    /// Pairs of parameters that correspond.
    parameters: Vec<(ColumnId, ColumnId)>,
}

impl Comparison<'_> {
    fn same(&mut self, a: &Expr, b: &Expr) -> bool {
        if a.data_type != b.data_type || discriminant(&a.kind) != discriminant(&b.kind) {
            return false;
        }
        let (same_node, commutes) = match (&a.kind, &b.kind) {
            (ExprKind::Column(a), ExprKind::Column(b)) => return a == b || self.parameters.contains(&(*a, *b)),
            (ExprKind::Literal(a), ExprKind::Literal(b)) => return a == b,
            (ExprKind::Call { function: a, .. }, ExprKind::Call { function: b, .. }) => {
                (a == b, matches!(a.name, "+" | "*" | "&" | "|" | "^"))
            }
            (ExprKind::Compare { op: a, .. }, ExprKind::Compare { op: b, .. }) => {
                (a == b, matches!(a, CompareOp::Eq | CompareOp::NullSafeEq))
            }
            (ExprKind::And(_) | ExprKind::Or(_), _) => (true, true),
            (ExprKind::Lambda { parameters: a, .. }, ExprKind::Lambda { parameters: b, .. }) => {
                self.parameters.extend(a.iter().zip(b).map(|(a, b)| (a.id, b.id)));
                (a.len() == b.len(), false)
            }
            (ExprKind::SqlFunction(a), ExprKind::SqlFunction(b)) => {
                let mut arguments = a.args.iter().zip(&b.args);
                return a.name == b.name && arguments.all(|((_, a), (_, b))| self.same(a, b));
            }
            (ExprKind::Subquery(a), ExprKind::Subquery(b)) => {
                (a == b || self.text(a).is_some_and(|text| Some(text) == self.text(b)), false)
            }
            _ => (true, false),
        };
        let (a, b) = (a.operands(), b.operands());
        same_node
            && a.len() == b.len()
            && recurse(|| {
                a.iter().zip(&b).all(|(a, b)| self.same(a, b))
                    || commutes && a.iter().zip(b.iter().rev()).all(|(a, b)| self.same(a, b))
            })
    }

    fn text(&self, subquery: &Subquery) -> Option<&ast::Query> {
        let first = subquery.query.columns.first()?;
        self.subqueries.iter().find(|(id, _)| *id == first.id).map(|(_, text)| text)
    }
}
