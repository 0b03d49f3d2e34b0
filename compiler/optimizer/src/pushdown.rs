//! Moves each predicate as near to the scans as it can go.
//!
//! Like Spark, this moves a predicate that can fail, but keeps it behind those that were already there. Predicates that
//! it derives are only ever ones that cannot.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Result, recurse};
use firesteel_logical::{
    Aggregate, Column, ColumnId, ColumnSet, Cte, Explode, Expr, Join, JoinKind, Named, Plan, PlanKind, Query, Window,
};
use firesteel_types::Value;

use crate::conditions::{deduplicated, implied_on, is_harmless, rejects_nulls};
use crate::simplify::simplify;

/// Substituting through projections can double an expression at each one, so it stops at this many new nodes.
const MAX_GROWTH: usize = 64;

pub(crate) fn push_down_predicates(query: &mut Query) -> Result<()> {
    push(&mut query.plan, Vec::new());
    Ok(())
}

/// Makes `plan` give only the rows that pass `predicates`, none of which is volatile.
fn push(plan: &mut Plan, predicates: Vec<Expr>) {
    let is_never_true = |predicate: &Expr| matches!(predicate.as_literal(), Some(Value::Null | Value::Boolean(false)));
    if predicates.iter().any(is_never_true) {
        return *plan = Plan::empty(plan.columns()).at(plan.span);
    }
    let staying = recurse(|| push_into(plan, deduplicated(predicates)));
    *plan = plan.take().filter(staying);
}

/// Gives back the predicates that must stay above `plan`.
fn push_into(plan: &mut Plan, predicates: Vec<Expr>) -> Vec<Expr> {
    match &mut *plan.kind {
        PlanKind::Filter { input, condition } => {
            let mut own = condition.take().into_conjuncts();
            let volatile = own.split_off(own.iter().position(Expr::is_volatile).unwrap_or(own.len()));
            *plan = input.take();
            // Moving a predicate past a volatile one would change which rows that one sees.
            let (below, above) = if volatile.is_empty() {
                ([own, predicates].concat(), volatile)
            } else {
                (own, [volatile, predicates].concat())
            };
            push(plan, below);
            above
        }
        PlanKind::Project { input, columns } if !columns.iter().any(|named| named.expr.is_volatile()) => {
            push_through(input, &definitions(columns.iter()), predicates)
        }
        PlanKind::Aggregate(Aggregate { input, keys, sets, .. }) if !keys.is_empty() => {
            let in_every_set =
                |key: usize| sets.as_ref().is_none_or(|sets| sets.sets.iter().all(|set| set.contains(&key)));
            let keys =
                keys.iter().enumerate().filter(|&(position, key)| in_every_set(position) && !key.expr.is_volatile());
            push_through(input, &definitions(keys.map(|(_, key)| key)), predicates)
        }
        PlanKind::Window(Window { input, partition, .. }) => {
            push_on(input, &partition.iter().filter_map(Expr::as_column).collect(), predicates)
        }
        PlanKind::Explode(Explode { input, .. }) | PlanKind::Sort { input, .. } => {
            push_on(input, &input.column_ids(), predicates)
        }
        PlanKind::Join(join) => push_into_join(join, predicates),
        PlanKind::SetOp { inputs, columns, .. } => {
            for input in inputs.iter_mut() {
                let renamed = predicates.iter().map(|predicate| renamed(predicate, columns, &input.columns));
                push(&mut input.plan, renamed.collect());
            }
            Vec::new()
        }
        PlanKind::With { ctes, body } => {
            push(body, predicates);
            push_into_ctes(ctes, body);
            Vec::new()
        }
        _ => {
            plan.inputs_mut().into_iter().for_each(|input| push(input, Vec::new()));
            predicates
        }
    }
}

fn definitions<'a>(columns: impl Iterator<Item = &'a Named>) -> BTreeMap<ColumnId, &'a Expr> {
    columns.map(|named| (named.column.id, &named.expr)).collect()
}

/// Pushes into `input` the predicates that read only `columns`, and gives back the rest.
fn push_on(input: &mut Plan, columns: &ColumnSet, predicates: Vec<Expr>) -> Vec<Expr> {
    let (moving, staying) = predicates.into_iter().partition(|predicate| predicate.columns().is_subset(columns));
    push(input, moving);
    staying
}

/// As [`push_on`], for columns that are computed from the input's.
fn push_through(input: &mut Plan, definitions: &BTreeMap<ColumnId, &Expr>, predicates: Vec<Expr>) -> Vec<Expr> {
    let (mut moving, mut staying) = (Vec::new(), Vec::new());
    for mut predicate in predicates {
        let mut growth = 0;
        predicate.walk(&mut |node| {
            if let Some(definition) = node.as_column().and_then(|id| definitions.get(&id)) {
                definition.walk(&mut |part| growth += usize::from(!std::ptr::eq(part, *definition)));
            }
        });
        let is_defined = predicate.columns().iter().all(|id| definitions.contains_key(id));
        // A predicate that stays may be what keeps a later one from failing.
        let is_guarded = !staying.is_empty() && predicate.is_fallible();
        if is_defined && !is_guarded && (growth == 0 || growth + size(&predicate) <= MAX_GROWTH) {
            predicate.substitute(&|id| definitions.get(&id).map(|&definition| definition.clone()));
            simplify(&mut predicate);
            moving.extend(predicate.into_conjuncts());
        } else {
            staying.push(predicate);
        }
    }
    push(input, moving);
    staying
}

fn size(expr: &Expr) -> usize {
    let mut nodes = 0;
    expr.walk(&mut |_| nodes += 1);
    nodes
}

fn renamed(predicate: &Expr, from: &[Column], to: &[Column]) -> Expr {
    let mut renamed = predicate.clone();
    renamed.substitute(&|id| Some(Expr::column(&to[from.iter().position(|column| column.id == id)?])));
    renamed
}

fn push_into_join(join: &mut Join, mut above: Vec<Expr>) -> Vec<Expr> {
    let (left, right) = (join.left.column_ids(), join.right.column_ids());
    narrow_outer_join(&mut join.kind, &left, &right, &above);
    let mut on = join.condition.take().into_conjuncts();
    if join.kind == JoinKind::Inner {
        on.append(&mut above);
    }
    // A side takes the filters above the join unless it is padded with nulls, and those of the join's own condition
    // unless its rows are kept without a partner.
    use JoinKind::{Anti, Full, Inner, Left, Mark, Right, Semi, Single};
    let left_takes = (!matches!(join.kind, Right | Full), matches!(join.kind, Inner | Semi | Right));
    let right_takes =
        (matches!(join.kind, Inner | Right), matches!(join.kind, Inner | Left | Semi | Anti | Single | Mark { .. }));
    let mut for_side = |columns: &ColumnSet, (from_above, from_on): (bool, bool)| {
        let mut taken = Vec::new();
        for (predicates, _) in [(&mut on, from_on), (&mut above, from_above)].into_iter().filter(|&(_, takes)| takes) {
            taken.extend(
                predicates
                    .extract_if(.., |predicate| !predicate.is_volatile() && predicate.columns().is_subset(columns)),
            );
            taken.extend(
                predicates.iter().filter_map(|predicate| implied_on(predicate, columns)).flat_map(Expr::into_conjuncts),
            );
        }
        taken
    };
    let (mut for_left, mut for_right) = (for_side(&left, left_takes), for_side(&right, right_takes));
    let (to_left, to_right) = (carried_over(&for_right, &on, &left), carried_over(&for_left, &on, &right));
    for_left.extend(to_left.into_iter().filter(|_| left_takes.1));
    for_right.extend(to_right.into_iter().filter(|_| right_takes.1));
    push(&mut join.left, for_left);
    push(&mut join.right, for_right);
    join.condition = Expr::and(on);
    above
}

/// Rows padded with nulls need not be made if a filter above drops them all.
fn narrow_outer_join(kind: &mut JoinKind, left: &ColumnSet, right: &ColumnSet, above: &[Expr]) {
    let drops_padded = |side: &ColumnSet| above.iter().any(|predicate| rejects_nulls(predicate, side));
    let (keeps_left, keeps_right) = match kind {
        JoinKind::Left => (true, false),
        JoinKind::Right => (false, true),
        JoinKind::Full => (true, true),
        _ => return,
    };
    *kind = match (keeps_left && !drops_padded(right), keeps_right && !drops_padded(left)) {
        (true, true) => JoinKind::Full,
        (true, false) => JoinKind::Left,
        (false, true) => JoinKind::Right,
        (false, false) => JoinKind::Inner,
    };
}

/// From `a < 5` and `a = b` follows `b < 5`. Floats are left out: the two zeros are equal, yet can be told apart.
fn carried_over(known: &[Expr], on: &[Expr], side: &ColumnSet) -> Vec<Expr> {
    let pairs = on.iter().filter_map(Expr::as_equality).flat_map(|(a, b, _)| [(a, b), (b, a)]);
    let pairs = pairs.filter(|(_, to)| to.as_column().is_some_and(|id| side.contains(&id)));
    let mut carried = Vec::new();
    for (from, to) in pairs.filter(|(_, to)| !to.data_type.contains(&|part| part.is_floating())) {
        let Some(from) = from.as_column() else { continue };
        for predicate in known.iter().filter(|predicate| is_harmless(predicate) && predicate.columns() == [from].into())
        {
            let mut copy = predicate.clone();
            copy.substitute(&|id| (id == from).then(|| to.clone()));
            carried.push(copy);
        }
    }
    carried
}

/// A shared CTE need only give the rows that some reference to it keeps.
fn push_into_ctes(ctes: &mut [Cte], body: &Plan) {
    let mut filters = BTreeMap::new();
    note_filters(body, &mut filters);
    for cte in ctes.iter_mut().rev() {
        let of_reference = |(columns, condition): &(Vec<Column>, Expr)| {
            implied_on(&renamed(condition, columns, &cte.query.columns), &cte.query.plan.column_ids())
        };
        let kept = filters.remove(&cte.id).unwrap_or_default().iter().map(of_reference).collect::<Option<Vec<_>>>();
        let mut predicates = Vec::new();
        if let Some(mut any) = kept.map(Expr::or) {
            simplify(&mut any);
            // Each column's own part may go further down than the whole does.
            let parts = any.columns().into_iter().filter_map(|id| implied_on(&any, &[id].into()));
            predicates = parts.flat_map(Expr::into_conjuncts).collect();
            predicates.extend(any.into_conjuncts());
        }
        push(&mut cte.query.plan, predicates);
        note_filters(&cte.query.plan, &mut filters);
    }
}

/// For each reference to a CTE, its columns and the condition right above it.
fn note_filters(plan: &Plan, filters: &mut BTreeMap<firesteel_logical::CteId, Vec<(Vec<Column>, Expr)>>) {
    let (read, condition) = match &*plan.kind {
        PlanKind::Filter { input, condition } => (input, Some(condition)),
        _ => (plan, None),
    };
    match &*read.kind {
        PlanKind::CteRef { id, columns, .. } => {
            filters
                .entry(*id)
                .or_default()
                .push((columns.clone(), condition.cloned().unwrap_or_else(|| Expr::boolean(true))));
        }
        _ => recurse(|| plan.inputs().into_iter().for_each(|input| note_filters(input, filters))),
    }
}
