//! Projections, with each repeated subexpression computed once.

use std::collections::HashMap;

use firesteel_diagnostic::{Result, recurse};
use firesteel_logical::{Column, Expr, ExprKind, Named};
use firesteel_physical::Operator;

use crate::stream::{Layout, Stream};

impl Stream {
    /// Gives exactly `named`, in that order.
    pub fn project(mut self, mut named: Vec<Named>) -> Result<Self> {
        let columns: Vec<Column> = named.iter().map(|named| named.column.clone()).collect();
        if named.iter().map(|named| named.expr.as_column()).eq(self.columns.iter().map(|column| Some(column.id))) {
            self.node.fields = columns.iter().map(Column::field).collect();
            return Ok(Self { columns, ..self });
        }
        let shared = share_subexpressions(&mut named);
        let layout = Layout::of(self.columns.iter().chain(shared.iter().map(|named| &named.column)));
        let convert =
            |named: &[Named]| named.iter().map(|named| layout.convert(&named.expr)).collect::<Result<Vec<_>>>();
        let (shared, exprs) = (convert(&shared)?, convert(&named)?);
        Ok(self.then(columns, |input| Operator::Project { input, shared, exprs }))
    }
}

/// The columns that an operator needs as input, gathered while its description is being written.
#[derive(Default)]
pub(crate) struct Operands {
    named: Vec<Named>,
    positions: HashMap<Expr, usize>,
}

impl Operands {
    /// Starts with columns that the operator passes on.
    pub fn keeping(columns: &[Column]) -> Self {
        Self {
            named: columns.iter().map(Named::pass).collect(),
            positions: columns.iter().map(Expr::column).zip(0..).collect(),
        }
    }

    pub fn position(&mut self, expr: &Expr) -> usize {
        if let Some(&known) = self.positions.get(expr).filter(|_| !expr.is_volatile()) {
            return known;
        }
        self.positions.insert(expr.clone(), self.named.len());
        self.named.push(Named::new("operand", expr.clone()));
        self.named.len() - 1
    }

    pub fn compute(mut self, input: Stream) -> Result<Stream> {
        let layout = input.layout();
        for named in &mut self.named {
            if let Some(id) = named.expr.as_column() {
                named.column = input.columns[layout.position(id)?].clone();
            }
        }
        input.project(self.named)
    }
}

/// Replaces each call that is made more than once for every row by a column, and gives those columns in an order in
/// which they can be computed.
fn share_subexpressions(named: &mut [Named]) -> Vec<Named> {
    fn count<'a>(expr: &'a Expr, counts: &mut HashMap<&'a Expr, usize>) {
        let is_first = !matches!(expr.kind, ExprKind::Call { .. })
            || *counts.entry(expr).and_modify(|count| *count += 1).or_insert(1) == 1;
        if is_first {
            recurse(|| unconditional_operands(expr).for_each(|operand| count(operand, counts)));
        }
    }
    fn replace(expr: &mut Expr, repeated: &mut HashMap<Expr, Option<Column>>, shared: &mut Vec<Named>) {
        let original = repeated.contains_key(expr).then(|| expr.clone());
        if let Some(column) = original.as_ref().and_then(|original| repeated[original].as_ref()) {
            return *expr = Expr::column(column);
        }
        // Beneath TRY a call's errors are captured, so it is not the same call.
        if !matches!(expr.kind, ExprKind::Try(_)) {
            recurse(|| expr.operands_mut().into_iter().for_each(|operand| replace(operand, repeated, shared)));
        }
        if let Some(original) = original {
            let named = Named::new("shared", expr.take());
            *expr = Expr::column(&named.column);
            repeated.insert(original, Some(named.column.clone()));
            shared.push(named);
        }
    }
    let mut counts = HashMap::new();
    named.iter().for_each(|named| count(&named.expr, &mut counts));
    let repeated = counts.into_iter().filter(|(expr, count)| *count > 1 && !expr.is_volatile());
    let (mut repeated, mut shared): (HashMap<_, _>, _) =
        (repeated.map(|(expr, _)| (expr.clone(), None)).collect(), Vec::new());
    if !repeated.is_empty() {
        named.iter_mut().for_each(|named| replace(&mut named.expr, &mut repeated, &mut shared));
    }
    shared
}

/// The operands that are evaluated for every row that `expr` is.
fn unconditional_operands(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let count = match expr.kind {
        ExprKind::Try(_) | ExprKind::Lambda { .. } => 0,
        ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Case { .. } | ExprKind::Coalesce(_) | ExprKind::In { .. } => 1,
        _ => usize::MAX,
    };
    expr.operands().into_iter().take(count)
}
