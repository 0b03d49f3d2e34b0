//! Lowers windows, and tells one whose ranks are filtered how many of them matter.

use firesteel_diagnostic::Result;
use firesteel_logical::{CompareOp, Expr, ExprKind, Plan, Window, WindowFunction};
use firesteel_physical::{self as physical, Sink};

use crate::Lowering;
use crate::join_filters::traced;
use crate::nodes::{Demand, sort_keys};
use crate::project::Operands;
use crate::stream::Stream;

impl Lowering {
    /// `filter` is the condition that its rows meet next, if any.
    pub(crate) fn window(
        &mut self,
        plan: &Plan,
        window: &Window,
        filter: Option<&Expr>,
        demand: Demand<'_>,
    ) -> Result<Stream> {
        let filters =
            traced(demand.filters, |id| window.partition.iter().any(|key| key.as_column() == Some(id)).then_some(id));
        let input = self.input(plan, &window.input, demand.columns, &filters)?;
        let mut operands = Operands::keeping(&input.among(demand.columns));
        let spec = physical::Window {
            partition: window.partition.iter().map(|key| operands.position(key)).collect(),
            order: sort_keys(&window.order, &mut operands),
            calls: window.calls.iter().map(|(_, call)| call.map(|operand| operands.position(operand))).collect(),
            top: filter.and_then(|filter| lowest_rank_kept(window, filter)),
        };
        let input = operands.compute(input)?;
        let columns = input.columns.iter().chain(window.calls.iter().map(|(column, _)| column)).cloned().collect();
        Ok(self.through(input, Sink::Window(spec), columns))
    }
}

/// The N of `row_number() <= N` or its like. Ranks depend only on the rows before, so no call misses the rest.
fn lowest_rank_kept(window: &Window, filter: &Expr) -> Option<u32> {
    use WindowFunction::{DenseRank, Rank, RowNumber};
    let bound = |conjunct: Expr| {
        let ExprKind::Compare { op, operands } = conjunct.kind else { return None };
        let (_, call) = window.calls.iter().find(|(column, _)| operands[0].as_column() == Some(column.id))?;
        let is_bound = matches!(op, CompareOp::Eq | CompareOp::Less | CompareOp::LessEq);
        u32::try_from(operands[1].as_literal()?.as_int()?).ok().filter(|_| is_bound && call.function != DenseRank)
    };
    let only_ranks = window.calls.iter().all(|(_, call)| matches!(call.function, RowNumber | Rank | DenseRank));
    filter.clone().into_conjuncts().into_iter().filter_map(bound).min().filter(|_| only_ranks)
}
