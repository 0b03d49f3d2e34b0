//! Brings a limit next to its sort, where the two become a top-N.

use firesteel_diagnostic::Result;
use firesteel_logical::{Plan, PlanKind, Query};

/// `Limit(Project(input))` => `Project(Limit(input))`, which also projects fewer rows.
pub(crate) fn form_top_n(query: &mut Query) -> Result<()> {
    query.plan.rewrite(&mut |mut plan: &mut Plan| {
        while let PlanKind::Limit { input, .. } = &mut *plan.kind
            && let PlanKind::Project { input: below, .. } = &mut *input.kind
        {
            let below = below.take();
            let mut projection = std::mem::replace(input, below);
            std::mem::swap(plan, &mut projection);
            plan = plan.inputs_mut().swap_remove(0);
            *plan = projection;
        }
    });
    Ok(())
}
