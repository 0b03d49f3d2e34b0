//! From logical expressions to those that the runtime evaluates. Lowering and constant folding share this.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_expr::{CompareOp, Context, Expr as Physical, InSet, Lambda};
use firesteel_types::Value;
use firesteel_vector::Batch;

use crate::{Column, ColumnId, Expr, ExprKind};

/// Where each column stands in a batch.
pub type Positions<'a> = &'a dyn Fn(ColumnId) -> Option<usize>;

impl Expr {
    /// The value of an expression that reads no columns.
    pub fn evaluate(&self) -> Result<Value> {
        if let Some(value) = self.as_literal() {
            return Ok(value.clone());
        }
        let one_row = Batch::new(Vec::new(), 1);
        Ok(self.to_physical(&|_| None)?.evaluate(&one_row, &Context::default())?.value(0, &self.data_type))
    }

    pub fn to_physical(&self, positions: Positions<'_>) -> Result<Physical> {
        let one = |expr: &Self| recurse(|| expr.to_physical(positions));
        let boxed = |expr: &Self| one(expr).map(Box::new);
        let all = |exprs: &[Self]| exprs.iter().map(one).collect::<Result<Vec<_>>>();
        Ok(match &self.kind {
            ExprKind::Column(id) => Physical::Column(position(*id, positions).map_err(|error| error.at(self.span))?),
            ExprKind::Literal(value) => Physical::literal(value.clone(), self.data_type.clone()),
            ExprKind::Call { function, args: operands } => {
                let (mut args, mut lambdas) = (Vec::new(), Vec::new());
                for operand in operands {
                    match &operand.kind {
                        ExprKind::Lambda { parameters, body } => {
                            lambdas.push(lambda(operand, parameters, body, positions)?)
                        }
                        _ => args.push(one(operand)?),
                    }
                }
                let (function, data_type) = (function.clone(), self.data_type.clone());
                Physical::Call { function, args, lambdas, data_type, span: self.span }
            }
            ExprKind::Compare { op, operands } => {
                Physical::Compare { op: *op, operands: Box::new([one(&operands[0])?, one(&operands[1])?]) }
            }
            ExprKind::And(operands) => Physical::And(all(operands)?),
            ExprKind::Or(operands) => Physical::Or(all(operands)?),
            ExprKind::Not(operand) => Physical::Not(boxed(operand)?),
            ExprKind::IsNull(operand) => Physical::IsNull(boxed(operand)?),
            ExprKind::In { operand, list } => membership(one(operand)?, operand, list, &one)?,
            ExprKind::Case { branches, otherwise } => Physical::Case {
                branches: branches.iter().map(|(when, then)| Ok((one(when)?, one(then)?))).collect::<Result<_>>()?,
                otherwise: boxed(otherwise)?,
            },
            ExprKind::Coalesce(operands) => Physical::Coalesce(all(operands)?),
            ExprKind::Try(operand) => Physical::Try(boxed(operand)?),
            ExprKind::Subquery(_) => return Err(Error::not_implemented("A subquery in this place").at(self.span)),
            ExprKind::Lambda { .. } | ExprKind::SqlFunction(_) => {
                return Err(Error::internal("A lambda or SQL function was left in the plan.").at(self.span));
            }
        })
    }
}

fn position(id: ColumnId, positions: Positions<'_>) -> Result<usize> {
    positions(id).ok_or_else(|| Error::internal("The plan reads a column that its input lacks."))
}

fn lambda(whole: &Expr, parameters: &[Column], body: &Expr, positions: Positions<'_>) -> Result<Lambda> {
    let mut visible: Vec<ColumnId> = whole.columns().into_iter().collect();
    let captures = visible.iter().map(|&id| position(id, positions)).collect::<Result<_>>()?;
    visible.extend(parameters.iter().map(|parameter| parameter.id));
    let body = body.to_physical(&|id| visible.iter().position(|&known| known == id))?;
    Ok(Lambda { captures, arity: parameters.len(), body })
}

/// The constants of the list go into a set, and the rest are compared one by one.
fn membership(
    operand: Physical,
    logical: &Expr,
    list: &[Expr],
    convert: &dyn Fn(&Expr) -> Result<Physical>,
) -> Result<Physical> {
    let constants = list.iter().filter_map(Expr::as_literal).cloned().collect();
    let set = Arc::new(InSet::new(constants, logical.data_type.clone()));
    let mut tests = vec![Physical::In { operand: Box::new(operand.clone()), set }];
    for item in list.iter().filter(|item| item.as_literal().is_none()) {
        tests.push(Physical::Compare { op: CompareOp::Eq, operands: Box::new([operand.clone(), convert(item)?]) });
    }
    Ok(if tests.len() == 1 { tests.remove(0) } else { Physical::Or(tests) })
}
