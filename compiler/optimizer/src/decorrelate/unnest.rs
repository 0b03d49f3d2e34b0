//! Makes one lateral join an ordinary one.

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_logical::{Aggregate, Column, ColumnId, ColumnSet, Expr, JoinKind, Named, Plan, PlanKind};

use super::domain::Domain;
use crate::conditions::is_null_with;

/// Joins `left` with a `right` that may read its columns.
pub(super) fn unnest(mut left: Plan, mut kind: JoinKind, mut right: Plan, mut condition: Expr) -> Result<Plan> {
    let left_ids = left.column_ids();
    let lifted = lift(&mut right, &mut kind, &mut condition, &left_ids);
    let outer: ColumnSet = &right.outer_columns() & &left_ids;
    let is_one_row = matches!(&*right.kind, PlanKind::Aggregate(Aggregate { keys, sets: None, .. }) if keys.is_empty());
    if kind == JoinKind::Single && is_one_row {
        kind = JoinKind::Left;
    }
    let is_padded = matches!(kind, JoinKind::Left | JoinKind::Single);
    let always_matches = is_one_row && condition == Expr::boolean(true) && kind.gives_right_columns();

    let (lifted, marker) = if is_padded && !always_matches { guarded(lifted, &right) } else { (lifted, None) };
    let mark = |right: Plan| right.extend(marker.into_iter().collect());
    if outer.is_empty() {
        return Ok(left.join(kind, mark(right), condition).extend(lifted));
    }
    let mut domain = Domain::new(&left, &outer);
    let joined = if always_matches {
        // The outer rows themselves stand in for the domain.
        let outer_rows = domain.outer_columns();
        let groups = domain.aggregate_per_value(right)?;
        groups.join_to(domain.shared(left.take()), &outer_rows)?
    } else {
        let (right, bindings) = domain.bind(right)?;
        let condition = Expr::and(bindings.equal_to(&domain.outer_columns()).chain([condition]));
        domain.shared(left.take()).join(kind, mark(right), condition)
    };
    Ok(domain.define(joined).extend(lifted))
}

/// Takes correlated filters and projections off the top of `right`. The filters join `condition`; the projections'
/// columns are returned, to be computed above the join.
fn lift(right: &mut Plan, kind: &mut JoinKind, condition: &mut Expr, left: &ColumnSet) -> Vec<Named> {
    let is_correlated = |columns: ColumnSet| !columns.is_disjoint(left);
    let (mut lifted, mut plain): (Vec<Named>, Vec<Expr>) = (Vec::new(), Vec::new());
    while is_correlated(right.outer_columns()) && !right.exprs().into_iter().any(Expr::is_volatile) {
        *right = match &mut *right.kind {
            PlanKind::Filter { input, condition: filter } => {
                let conjuncts = filter.take().into_conjuncts().into_iter();
                let (correlated, rest): (Vec<_>, Vec<_>) = conjuncts.partition(|part| is_correlated(part.columns()));
                *condition = Expr::and(correlated.into_iter().chain([condition.take()]));
                plain.splice(..0, rest);
                input.take()
            }
            PlanKind::Project { input, columns } => {
                let computed: Vec<Named> = columns.drain(..).filter(|named| !named.is_passed()).collect();
                let definitions: BTreeMap<ColumnId, &Expr> =
                    computed.iter().map(|named| (named.column.id, &named.expr)).collect();
                let test = if let JoinKind::Mark { test, .. } = kind { test.as_mut() } else { None };
                let readers = lifted.iter_mut().map(|named| &mut named.expr).chain(&mut plain).chain(test);
                for reader in readers.chain([&mut *condition]) {
                    reader.substitute(&|id| definitions.get(&id).map(|&definition| definition.clone()));
                }
                lifted.extend(computed);
                input.take()
            }
            PlanKind::Sort { input, .. } => input.take(),
            // Whether there is a row does not depend on how many are kept.
            PlanKind::Limit { input, offset: 0, limit: Some(1..) }
                if !kind.gives_right_columns()
                    && plain.is_empty()
                    && *condition == Expr::boolean(true)
                    && !has_test(kind) =>
            {
                input.take()
            }
            _ => break,
        };
    }
    // Substituting a lower projection may have made a plain filter correlated.
    let (correlated, plain): (Vec<_>, Vec<_>) = plain.into_iter().partition(|part| is_correlated(part.columns()));
    *condition = Expr::and(correlated.into_iter().chain([condition.take()]));
    *right = right.take().filter(plain);
    if kind.gives_right_columns() { lifted } else { Vec::new() }
}

fn has_test(kind: &JoinKind) -> bool {
    matches!(kind, JoinKind::Mark { test: Some(_), .. })
}

/// Above an outer join, a lifted column must be null for a row without a partner. Gives the column that tells such
/// rows apart, if any of them needs it.
fn guarded(mut lifted: Vec<Named>, right: &Plan) -> (Vec<Named>, Option<Named>) {
    let (marker, right_ids) = (Named::new("matched", Expr::boolean(true)), right.column_ids());
    let mut is_needed = false;
    for named in &mut lifted {
        if !is_null_with(&named.expr, &right_ids) || named.expr.is_fallible() {
            let (matched, null) = (nullable(&marker.column), Expr::null(named.expr.data_type.clone()));
            named.expr = Expr::case(vec![(matched, named.expr.take())], null);
            is_needed = true;
        }
        named.column.nullable = true;
    }
    (lifted, is_needed.then_some(marker))
}

pub(super) fn nullable(column: &Column) -> Expr {
    Expr { nullable: true, ..Expr::column(column) }
}
