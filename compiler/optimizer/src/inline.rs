//! Rewrites away views, SQL functions and CTEs.

use firesteel_logical::{Expr, ExprKind, Named, Plan, PlanKind, Query};

use crate::ctes::inline_ctes;

/// Afterwards the only CTEs left are those read more than once, which become shared subplans.
pub fn rewrite(query: &mut Query) {
    query.plan.rewrite(&mut |plan| {
        if let PlanKind::View { input, .. } = &mut *plan.kind {
            *plan = input.take();
        }
    });
    query.plan.rewrite(&mut inline_functions);
    // A CTE that reads an outer row has no one result to share.
    inline_ctes(&mut query.plan, &|cte, references| references <= 1 || !cte.query.outer_columns().is_empty());
}

fn inline_functions(plan: &mut Plan) {
    let mut volatile_args = Vec::new();
    let has_one_input = plan.inputs().len() == 1;
    for expr in plan.exprs_mut() {
        expr.rewrite(&mut |expr| {
            let ExprKind::SqlFunction(call) = &mut expr.kind else { return };
            // A volatile argument must have one value however often the body reads it, so it becomes a column.
            for (parameter, arg) in call.args.iter_mut().filter(|(_, arg)| has_one_input && arg.is_volatile()) {
                let named = Named::new(parameter.name.clone(), arg.take());
                *arg = Expr::column(&named.column);
                volatile_args.push(named);
            }
            let mut body = call.body.take();
            body.substitute(&|id| Some(call.args.iter().find(|(parameter, _)| parameter.id == id)?.1.fresh_copy()));
            *expr = Expr { data_type: expr.data_type.clone(), ..body };
        });
    }
    for named in volatile_args {
        let input = plan.inputs_mut().swap_remove(0);
        *input = input.take().extend(vec![named]);
    }
}
