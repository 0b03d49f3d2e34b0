//! Leaves UNION ALL as the only set operation.

use firesteel_diagnostic::Result;
use firesteel_logical::{
    Column, CompareOp, Expr, Frame, FrameBound, JoinKind, Plan, PlanKind, Query, SetOp, Window, WindowCall,
    WindowFunction,
};
use firesteel_types::DataType;

use crate::ctes::renamed;

/// UNION is UNION ALL, then DISTINCT. INTERSECT and EXCEPT are semi and anti joins on which null equals null.
pub(crate) fn expand_set_operations(query: &mut Query) -> Result<()> {
    query.plan.rewrite(&mut |plan| {
        let PlanKind::SetOp { op, all, inputs, columns } = &mut *plan.kind else { return };
        let (columns, was_all) = (columns.clone(), std::mem::replace(all, true));
        let kind = match op {
            SetOp::Union if was_all => return,
            SetOp::Union => return *plan = plan.take().distinct(&columns),
            SetOp::Intersect => JoinKind::Semi,
            SetOp::Except => JoinKind::Anti,
        };
        let sides = std::mem::take(inputs).into_iter().map(|side| if was_all { numbered(side) } else { side });
        if let Some(joined) = sides.reduce(|left, right| join_on_all_columns(left, kind.clone(), right)) {
            let rows = renamed(joined, &columns).at(plan.span);
            *plan = if was_all { rows } else { rows.distinct(&columns) };
        }
    });
    Ok(())
}

fn join_on_all_columns(left: Query, kind: JoinKind, right: Query) -> Query {
    let equal = |(a, b): (&Column, &Column)| {
        let op = if a.nullable && b.nullable { CompareOp::NullSafeEq } else { CompareOp::Eq };
        Expr::compare(op, Expr::column(a), Expr::column(b))
    };
    let condition = Expr::and(left.columns.iter().zip(&right.columns).map(equal));
    Query { plan: left.plan.join(kind, right.plan, condition), columns: left.columns }
}

/// Numbers the copies of each row, which makes a multiset a set.
fn numbered(Query { plan, mut columns }: Query) -> Query {
    let (plan, number) = number_rows(plan, columns.iter().map(Expr::column).collect());
    columns.push(number);
    Query { plan, columns }
}

/// Adds each row's place in its partition, counting from one in the order of `input`.
pub(crate) fn number_rows(input: Plan, partition: Vec<Expr>) -> (Plan, Column) {
    let number = Column::new("row_number", DataType::Int, false);
    let frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Rows(0) };
    let call = WindowCall {
        function: WindowFunction::RowNumber,
        args: Vec::new(),
        filter: None,
        frame,
        data_type: DataType::Int,
    };
    (
        PlanKind::Window(Window { input, partition, order: Vec::new(), calls: vec![(number.clone(), call)] }).into(),
        number,
    )
}
