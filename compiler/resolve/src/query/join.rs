//! Joins.

use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, FactorKind, Ident, JoinCondition, JoinKind as Written};
use firesteel_logical::{Expr, Join, JoinKind, Named, Plan, PlanKind};

use super::correlation::{check_correlation, check_lateral};
use super::from::generated;
use crate::expr::{Generator, Site};
use crate::frame::Clause;
use crate::resolver::{Resolver, refuse};
use crate::scope::{Binding, Rows, Scope};

impl Resolver<'_> {
    pub(super) fn join(&mut self, left: Rows, written: &ast::Join) -> Result<Rows> {
        let kind = match written.kind {
            Written::Comma | Written::Cross | Written::Inner => JoinKind::Inner,
            Written::Left => JoinKind::Left,
            Written::Right => JoinKind::Right,
            Written::Full => JoinKind::Full,
            Written::Semi => JoinKind::Semi,
            Written::Anti => JoinKind::Anti,
        };
        let lateral = written.right.lateral;
        if lateral
            && written.condition == JoinCondition::None
            && let Some(generator) = self.lateral_generator(&left.scope, &written.right, kind == JoinKind::Left)?
        {
            return Ok(generated(
                left,
                generator,
                written.right.alias.iter().map(|alias| alias.name.text.clone()).collect(),
            ));
        }
        let right = if lateral { self.lateral_factor(&left, &written.right)? } else { self.factor(&written.right)? };
        let mut keys = vec![];
        let condition = match &written.condition {
            JoinCondition::None => Expr::boolean(true),
            JoinCondition::On(condition) => self.join_condition(condition, &left.scope, &right.scope, lateral)?,
            JoinCondition::Natural => {
                let is_shared = |binding: &&Binding| {
                    right.scope.visible().any(|other| self.same_name(binding.name(), other.name()))
                };
                let names: Vec<_> = left
                    .scope
                    .visible()
                    .filter(is_shared)
                    .map(|key| Ident::new(key.name().clone(), written.span))
                    .collect();
                self.equate_keys(&names, &left.scope, &right.scope, &mut keys)?
            }
            JoinCondition::Using(names) => self.equate_keys(names, &left.scope, &right.scope, &mut keys)?,
        };
        let (mut left_scope, mut right_scope) = (left.scope, right.scope);
        let pad = |scope: &mut Scope| scope.bindings.iter_mut().for_each(|binding| binding.column.nullable = true);
        if matches!(kind, JoinKind::Right | JoinKind::Full) {
            pad(&mut left_scope);
        }
        if matches!(kind, JoinKind::Left | JoinKind::Full) {
            pad(&mut right_scope);
        }
        let (mut scope, merged) = self.merge_keys(&kind, &keys, &mut left_scope, &mut right_scope)?;
        scope.bindings.append(&mut left_scope.bindings);
        if kind.gives_right_columns() {
            scope.bindings.append(&mut right_scope.bindings);
        }
        let join = Join { kind, left: left.plan, right: right.plan, condition, lateral, build_left: false };
        Ok(Rows { plan: Plan::from(PlanKind::Join(join)).at(written.span).extend(merged), scope })
    }

    fn join_condition(&mut self, written: &ast::Expr, left: &Scope, right: &Scope, lateral: bool) -> Result<Expr> {
        let condition = self.in_clause(Clause::On, &left.joined(right), |resolver| resolver.condition(written))?;
        if condition.is_volatile() {
            let class = match lateral {
                true => "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.LATERAL_JOIN_CONDITION_NON_DETERMINISTIC",
                false => "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
            };
            return refuse(class, "A join condition must give the same value each time.", written.span);
        }
        let reads_both_sides = |expr: &Expr| match &expr.kind {
            firesteel_logical::ExprKind::Subquery(subquery) if !subquery.query.outer_columns().is_empty() => {
                [left, right].iter().all(|side| !side.ids().is_disjoint(&expr.columns()))
            }
            _ => false,
        };
        if condition.any(&reads_both_sides) {
            let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION";
            return refuse(class, "A subquery in a join condition may read only one side of the join.", written.span);
        }
        Ok(condition)
    }

    fn lateral_factor(&mut self, left: &Rows, written: &ast::Factor) -> Result<Rows> {
        let right = self.in_clause(Clause::Other, &left.scope, |resolver| resolver.factor(written))?;
        check_correlation(&right.plan, &left.scope.ids())?;
        check_lateral(&left.plan, &right.plan)?;
        Ok(right)
    }

    /// `LATERAL explode(...)` needs no join: it is `LATERAL VIEW` in the standard's spelling.
    fn lateral_generator(&mut self, left: &Scope, written: &ast::Factor, outer: bool) -> Result<Option<Generator>> {
        let FactorKind::Function { name, arguments } = &written.kind else { return Ok(None) };
        let (name, aliases) = (self.name(name)?, written.alias.as_ref().map_or(&[][..], |alias| &alias.columns));
        let site = Site { outer, columns: Some(aliases.len()), span: written.span };
        let mut generator =
            self.in_clause(Clause::Other, left, |resolver| resolver.generator(&name, arguments, site))?;
        generator.iter_mut().try_for_each(|generator| generator.rename(aliases, "NUM_TABLE_VALUE_ALIASES_MISMATCH"))?;
        Ok(generator)
    }

    /// The condition of `USING (names)`. Each key's positions on the two sides go to `keys`.
    fn equate_keys(
        &self,
        names: &[Ident],
        left: &Scope,
        right: &Scope,
        keys: &mut Vec<(usize, usize)>,
    ) -> Result<Expr> {
        let position = |scope: &Scope, side: &str, name: &Ident| {
            let found =
                scope.bindings.iter().position(|binding| !binding.hidden && self.same_name(binding.name(), &name.text));
            found.ok_or_else(|| {
                Error::new(
                    "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                    format!("The {side} side has no column `{}`.", name.text),
                )
                .with_nearest(&name.text, scope.visible().map(|binding| &**binding.name()))
                .at(name.span)
            })
        };
        let mut conditions = vec![];
        for name in names {
            let key = (position(left, "left", name)?, position(right, "right", name)?);
            let sides = [&left.bindings[key.0], &right.bindings[key.1]].map(|side| side.expr().at(name.span));
            conditions.push(self.apply("=", sides)?);
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        Ok(Expr::and(conditions))
    }

    /// The one column that each pair of keys becomes, and those of them that must be computed. The pairs are hidden.
    fn merge_keys(
        &self,
        kind: &JoinKind,
        keys: &[(usize, usize)],
        left: &mut Scope,
        right: &mut Scope,
    ) -> Result<(Scope, Vec<Named>)> {
        let (mut scope, mut computed) = (Scope::default(), vec![]);
        for &(left_at, right_at) in keys {
            let (left, right) = (&mut left.bindings[left_at], &mut right.bindings[right_at]);
            scope.bindings.push(match kind {
                JoinKind::Right => right.clone(),
                JoinKind::Full => {
                    let merged = Named::new(left.name().clone(), self.apply("coalesce", [left.expr(), right.expr()])?);
                    computed.push(merged.clone());
                    merged.column.into()
                }
                _ => left.clone(),
            });
            (left.hidden, right.hidden) = (true, true);
        }
        let is_kept =
            |binding: &Binding| binding.hidden && scope.bindings.iter().any(|key| key.column.id == binding.column.id);
        left.bindings.retain(|binding| !is_kept(binding));
        right.bindings.retain(|binding| !is_kept(binding));
        Ok((scope, computed))
    }
}
