//! The evaluator's entry point, and how calls see through constants and dictionaries.

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::{Result, recurse};
use firesteel_vector::{Batch, Vector, true_bits};

use crate::conditional::{case, coalesce};
use crate::logic::{connective, is_null, not};
use crate::{
    BoundLambda, CompareOp, Context, Expr, Lambda, RowErrors, ScalarFunction, ScalarKernel, Volatility, compare,
};

type Apply<'a> = &'a dyn Fn(&[Vector], usize) -> Result<Vector>;

impl Expr {
    pub fn evaluate(&self, batch: &Batch, cx: &Context) -> Result<Vector> {
        match self {
            Self::Column(position) => Ok(batch.columns[*position].clone()),
            Self::Literal { array, .. } => Ok(Vector::Constant { value: array.clone(), len: batch.rows }),
            _ => recurse(|| self.evaluate_operator(batch, cx)),
        }
    }

    /// The rows for which this condition is true.
    pub fn test(&self, batch: &Batch, cx: &Context) -> Result<BooleanBuffer> {
        Ok(true_bits(&self.evaluate(batch, cx)?))
    }

    pub fn evaluate_all(exprs: &[Self], batch: &Batch, cx: &Context) -> Result<Vec<Vector>> {
        exprs.iter().map(|expr| expr.evaluate(batch, cx)).collect()
    }

    fn evaluate_operator(&self, batch: &Batch, cx: &Context) -> Result<Vector> {
        match self {
            Self::Column(_) | Self::Literal { .. } => self.evaluate(batch, cx),
            Self::Call { function, args, lambdas, span, .. } => {
                let args = Self::evaluate_all(args, batch, cx)?;
                self.call(function, args, lambdas, batch, cx).map_err(|error| error.at(*span))
            }
            Self::Compare { op, operands } => {
                let operands = Self::evaluate_all(&operands[..], batch, cx)?;
                let strict = *op != CompareOp::NullSafeEq;
                self.once_per_value(operands, batch.rows, strict, cx, &|args, _| Ok(compare(*op, &args[0], &args[1])))
            }
            Self::And(operands) => connective(operands, false, batch, cx),
            Self::Or(operands) => connective(operands, true, batch, cx),
            Self::Not(operand) => Ok(not(&operand.evaluate(batch, cx)?)),
            Self::IsNull(operand) => Ok(is_null(&operand.evaluate(batch, cx)?)),
            Self::In { operand, set } => {
                let operand = vec![operand.evaluate(batch, cx)?];
                self.once_per_value(operand, batch.rows, true, cx, &|args, _| Ok(set.contains(&args[0].flatten())))
            }
            Self::Case { branches, otherwise } => case(branches, otherwise, batch, cx),
            Self::Coalesce(operands) => coalesce(operands, batch, cx),
            Self::Try(operand) => operand.evaluate(batch, &cx.with_errors(RowErrors::Null)),
        }
    }

    fn call(
        &self,
        function: &ScalarFunction,
        args: Vec<Vector>,
        lambdas: &[Lambda],
        batch: &Batch,
        cx: &Context,
    ) -> Result<Vector> {
        match &function.kernel {
            ScalarKernel::Plain(kernel) if function.volatility == Volatility::Volatile => {
                kernel.evaluate(&without_dictionaries(args), batch.rows, cx)
            }
            ScalarKernel::Plain(kernel) => self
                .once_per_value(args, batch.rows, function.strict, cx, &|args, rows| kernel.evaluate(args, rows, cx)),
            ScalarKernel::HigherOrder(kernel) => {
                let bound =
                    lambdas.iter().map(|lambda| BoundLambda { captured: batch.project(&lambda.captures), lambda });
                kernel.evaluate(&without_dictionaries(args), &bound.collect::<Vec<_>>(), batch.rows, cx)
            }
        }
    }

    /// Applies a pure function once if all its arguments are constant, once for each entry if they are entries of one
    /// dictionary that is small or much used, and otherwise to every row.
    fn once_per_value(
        &self,
        args: Vec<Vector>,
        rows: usize,
        strict: bool,
        cx: &Context,
        apply: Apply<'_>,
    ) -> Result<Vector> {
        if rows > 0 && args.iter().all(|arg| matches!(arg, Vector::Constant { .. })) {
            let one_row: Vec<_> = args.iter().map(|arg| arg.slice(0, 1)).collect();
            return Ok(Vector::Constant { value: apply(&one_row, 1)?.flatten(), len: rows });
        }
        if let Some((codes, entries)) = shared_dictionary(&args)
            && (strict || codes.null_count() == 0)
        {
            let of_entries = args.iter().map(|arg| match arg {
                Vector::Dictionary { values, .. } => Vector::Flat(values.clone()),
                constant => constant.slice(0, entries),
            });
            // An error may be that of an entry which no row uses, so it is left for the rows to find.
            let compute = || apply(&of_entries.collect::<Vec<_>>(), entries).ok();
            let results = if entries <= rows / 2 {
                compute()
            } else {
                cx.memo.as_ref().and_then(|memo| memo.results(self, &args, entries, compute))
            };
            if let Some(results) = results {
                return Ok(results.select(codes));
            }
        }
        apply(&without_dictionaries(args), rows)
    }
}

/// The codes and the number of entries, if each argument is a constant or a dictionary with the same codes.
fn shared_dictionary(args: &[Vector]) -> Option<(&UInt32Array, usize)> {
    let mut shared: Option<(&UInt32Array, &ArrayRef)> = None;
    for arg in args {
        match (arg, shared) {
            (Vector::Constant { .. }, _) => {}
            (Vector::Dictionary { values, codes }, None) => shared = Some((codes, values)),
            (Vector::Dictionary { values, codes }, Some((first_codes, first_values)))
                if Batch::same_codes(codes, first_codes) && values.len() == first_values.len() => {}
            _ => return None,
        }
    }
    shared.map(|(codes, values)| (codes, values.len()))
}

fn without_dictionaries(mut args: Vec<Vector>) -> Vec<Vector> {
    for arg in &mut args {
        if matches!(arg, Vector::Dictionary { .. }) {
            *arg = Vector::Flat(arg.flatten());
        }
    }
    args
}
