//! Expressions as the runtime sees them: typed, and reading columns by position.

use std::sync::Arc;

use arrow_array::ArrayRef;
use firesteel_diagnostic::{Span, recurse};
use firesteel_types::{DataType, Value};
use firesteel_vector::array_of_values;

use crate::{CompareOp, InSet, ScalarFunction};

#[derive(Clone, Debug)]
pub enum Expr {
    Column(usize),
    /// `array` is `value` in the form that kernels read.
    Literal {
        value: Value,
        data_type: DataType,
        array: ArrayRef,
    },
    Call {
        function: Arc<ScalarFunction>,
        args: Vec<Expr>,
        lambdas: Vec<Lambda>,
        data_type: DataType,
        span: Span,
    },
    Compare {
        op: CompareOp,
        operands: Box<[Expr; 2]>,
    },
    /// An operand that can fail sees only the rows that those before it left undecided.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    In {
        operand: Box<Expr>,
        set: Arc<InSet>,
    },
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    Coalesce(Vec<Expr>),
    /// Null for each row on which any call inside fails.
    Try(Box<Expr>),
}

/// The body reads a batch of its own: the `captures` of the enclosing batch, then the parameters.
#[derive(Clone, Debug)]
pub struct Lambda {
    pub captures: Vec<usize>,
    pub arity: usize,
    pub body: Expr,
}

impl Expr {
    pub fn literal(value: Value, data_type: DataType) -> Self {
        Self::Literal { array: array_of_values(&[&value], &data_type), value, data_type }
    }

    /// The direct operands. Lambda bodies are not among them, because they read another batch.
    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Column(_) | Self::Literal { .. } => Vec::new(),
            Self::Call { args: list, .. } | Self::And(list) | Self::Or(list) | Self::Coalesce(list) => {
                list.iter().collect()
            }
            Self::Compare { operands, .. } => operands.iter().collect(),
            Self::Not(operand) | Self::IsNull(operand) | Self::Try(operand) | Self::In { operand, .. } => vec![operand],
            Self::Case { branches, otherwise } => {
                branches.iter().flat_map(|(when, then)| [when, then]).chain([&**otherwise]).collect()
            }
        }
    }

    /// Whether any call in this expression, lambda bodies included, passes `test`.
    pub fn calls(&self, test: &dyn Fn(&ScalarFunction) -> bool) -> bool {
        if let Self::Call { function, lambdas, .. } = self
            && (test(function) || lambdas.iter().any(|lambda| lambda.body.calls(test)))
        {
            return true;
        }
        recurse(|| self.operands().into_iter().any(|operand| operand.calls(test)))
    }
}
