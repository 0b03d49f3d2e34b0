//! `GROUP BY`, with grouping sets.

use std::collections::BTreeSet;

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_grammar::ast::{self, GroupItem, GroupSuffix};
use firesteel_logical::{
    Aggregate, AggregateCall, Column, ColumnId, ColumnSet, CompareOp, Expr, ExprKind, GroupingSets, Named, Plan,
    PlanKind, SubqueryKind,
};
use firesteel_types::{DataType, Value};

use super::organize::ordinal;
use super::select_list::SelectList;
use crate::expr::same_expr;
use crate::frame::{Clause, Frame, LiftedGrouping};
use crate::resolver::{At, Resolver, refuse};
use crate::scope::Binding;

/// As in Spark, where `grouping_id` has a bit for each.
const MAX_KEYS_OF_SETS: usize = 64;
const MAX_SETS: usize = 1 << 16;

/// Positions among the keys.
type Set = Vec<usize>;

#[derive(Debug, Default)]
pub(super) struct Grouping {
    keys: Vec<Named>,
    sets: Option<Vec<Set>>,
}

impl Grouping {
    /// The position of a key, which is added unless it is there.
    pub fn add_key(&mut self, expr: Expr, name: &str, frame: &Frame) -> usize {
        self.position(&expr, frame).unwrap_or_else(|| {
            let input = frame.inputs.bindings.iter().find(|binding| Some(binding.column.id) == expr.as_column());
            self.keys.push(match input {
                Some(input) if self.sets.is_none() => Named::pass(&input.column),
                _ => Named {
                    column: Column::new(name, expr.data_type.clone(), expr.nullable || self.sets.is_some()),
                    expr,
                },
            });
            self.keys.len() - 1
        })
    }

    fn position(&self, expr: &Expr, frame: &Frame) -> Option<usize> {
        self.keys.iter().position(|key| same_expr(&key.expr, expr, frame.subqueries.as_deref().unwrap_or_default()))
    }

    pub fn gives(&self, id: ColumnId) -> bool {
        self.keys.iter().any(|key| key.column.id == id)
    }

    /// The inputs that are keys by themselves.
    pub fn key_inputs(&self) -> ColumnSet {
        self.keys.iter().filter_map(|key| key.expr.as_column()).collect()
    }

    /// Puts the keys' columns in place of their expressions, which must leave no input behind.
    pub fn lift_keys(&self, expr: &mut Expr, frame: &Frame) -> Result<()> {
        let keeps_constant = self.sets.is_none() && expr.as_literal().is_some();
        if !keeps_constant && let Some(position) = self.position(expr, frame) {
            *expr = Expr::column(&self.keys[position].column).at(expr.span);
            return Ok(());
        }
        let input = |id| frame.inputs.bindings.iter().find(|binding| binding.column.id == id);
        let ungrouped = match &mut expr.kind {
            ExprKind::Column(id) => input(*id),
            ExprKind::Subquery(subquery) => {
                let is_correlated = subquery.query.outer_columns().into_iter().any(|id| input(id).is_some());
                if is_correlated && subquery.kind == SubqueryKind::Scalar && frame.clause == Clause::Select {
                    let message = "In a query that aggregates, a correlated subquery must be grouped by or aggregated.";
                    return refuse("SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", message, expr.span);
                }
                let key = |id| self.keys.iter().find(|key| key.expr.as_column() == Some(id));
                let ungrouped =
                    subquery.query.outer_columns().into_iter().filter(|&id| key(id).is_none()).find_map(input);
                subquery.query.plan.substitute_outer(&|id| key(id).map(|key| Expr::column(&key.column)));
                ungrouped
            }
            _ => None,
        };
        if let Some(input) = ungrouped {
            let class =
                if self.keys.is_empty() && self.sets.is_none() { "MISSING_GROUP_BY" } else { "MISSING_AGGREGATION" };
            let error = Error::new(class, format!("`{}` is neither grouped by nor aggregated.", input.name()));
            return Err(error.with_help("Add it to GROUP BY, or wrap it in any_value().").at(expr.span));
        }
        let mut any_nullable = false;
        for operand in expr.operands_mut() {
            if operand.as_literal().is_none() {
                let was_nullable = operand.nullable;
                recurse(|| self.lift_keys(operand, frame))?;
                any_nullable |= operand.nullable && !was_nullable;
            }
        }
        // A set that leaves a key out makes it null, whatever was known of its expression.
        expr.nullable |= any_nullable;
        Ok(())
    }

    pub fn aggregate(
        self,
        input: Plan,
        calls: Vec<(Column, AggregateCall)>,
        groupings: Vec<LiftedGrouping>,
    ) -> Result<Plan> {
        let number = Column::new("set", DataType::Int, false);
        let bits = groupings.into_iter().map(|call| self.grouping_bits(call, &number)).collect::<Result<_>>()?;
        let sets = self.sets.map(|sets| GroupingSets { sets, number });
        Ok(Plan::from(PlanKind::Aggregate(Aggregate { input, keys: self.keys, sets, calls })).extend(bits))
    }

    /// `grouping` or `grouping_id`, as a choice by the number of the row's set.
    fn grouping_bits(&self, call: LiftedGrouping, number: &Column) -> Result<Named> {
        let Some(sets) = &self.sets else {
            return refuse("UNSUPPORTED_GROUPING_EXPRESSION", "This needs GROUPING SETS, CUBE or ROLLUP.", call.span);
        };
        let position = |key: &Expr| self.keys.iter().position(|own| same_expr(&own.expr, key, &[]));
        let all: Vec<_> = (0..self.keys.len()).collect();
        let positions = match call.keys.iter().map(position).collect::<Option<Vec<_>>>() {
            Some(named) if !call.is_id => named,
            Some(named) if named.is_empty() || named == all => all,
            _ if call.is_id => {
                return refuse("GROUPING_ID_COLUMN_MISMATCH", "These are not the grouping keys, in order.", call.span);
            }
            _ => return refuse("GROUPING_COLUMN_MISMATCH", "This is not one of the grouping keys.", call.span),
        };
        let bits = |set: &Set| positions.iter().fold(0, |bits: i64, key| bits << 1 | i64::from(!set.contains(key)));
        let value = |set: &Set| Expr::literal(Value::Int(bits(set)), call.column.data_type.clone());
        let is_set = |at: usize| {
            Expr::compare(CompareOp::Eq, Expr::column(number), Expr::literal(Value::Int(at as i64), DataType::Int))
        };
        let last = &sets[sets.len() - 1];
        let others = sets.iter().enumerate().filter(|(_, set)| bits(set) != bits(last));
        let branches: Vec<_> = others.map(|(at, set)| (is_set(at), value(set))).collect();
        let expr = if branches.is_empty() { value(last) } else { Expr::case(branches, value(last)) };
        Ok(Named { column: call.column, expr })
    }
}

impl Resolver<'_> {
    pub(super) fn grouping(&mut self, written: &ast::GroupBy, list: &SelectList) -> Result<Grouping> {
        let has_aliases = self.settings.flag("spark.sql.groupByAliases", true);
        let frame = self.frame_mut();
        frame.clause = Clause::GroupBy;
        // Of several items with one name, the first is meant.
        let mut names = BTreeSet::new();
        frame.aliases = list
            .scope()
            .bindings
            .into_iter()
            .filter(|item| has_aliases && names.insert(item.name().to_lowercase()))
            .collect();
        if let ([GroupItem::Set(only)], None) = (written.items.as_slice(), &written.suffix)
            && let Some(all) = only[0].as_ident().filter(|name| name.is("all"))
            && !self.frame().inputs.visible().chain(&list.scope().bindings).any(|column| all.is(column.name()))
        {
            return self.group_by_all(list, all.span);
        }
        let is_plain = written.suffix.is_none() && written.items.iter().all(|item| matches!(item, GroupItem::Set(_)));
        let mut keys = Keys {
            grouping: Grouping { keys: vec![], sets: (!is_plain).then(Vec::new) },
            list,
            outputs: list.scope().bindings,
        };
        let factors = written.items.iter().map(|item| keys.sets_of(self, item)).collect::<Result<Vec<_>>>()?;
        let listed = || factors.iter().map(|sets| sets.concat()).collect();
        let sets = match &written.suffix {
            None => factors.iter().try_fold(vec![vec![]], |sets, factor| product(&sets, factor)),
            Some(GroupSuffix::Rollup) => Ok(rollup(listed())),
            Some(GroupSuffix::Cube) => cube(listed()),
            Some(GroupSuffix::GroupingSets(sets)) => keys.sets(self, sets),
        };
        let (mut grouping, mut sets) = (keys.grouping, sets.at(written.span)?);
        if !is_plain {
            if grouping.keys.len() > MAX_KEYS_OF_SETS {
                let message = format!("Grouping sets may have at most {MAX_KEYS_OF_SETS} keys.");
                return refuse("GROUPING_SIZE_LIMIT_EXCEEDED", message, written.span);
            }
            for set in &mut sets {
                set.sort_unstable();
                set.dedup();
            }
            grouping.sets = Some(sets);
        }
        Ok(grouping)
    }

    fn group_by_all(&mut self, list: &SelectList, span: Span) -> Result<Grouping> {
        let frame = self.frame();
        let (mut grouping, inputs) = (Grouping::default(), frame.inputs.ids());
        let aggregates = |expr: &Expr| list.columns_behind(expr).into_iter().any(|id| frame.lifted.is_aggregate(id));
        for (item, output) in list.items.iter().zip(list.scope().bindings).filter(|(item, _)| !aggregates(&item.expr)) {
            grouping.add_key(self.key_of_item(item.expr.clone(), list, "GROUP_BY_AGGREGATE")?, output.name(), frame);
        }
        if grouping.keys.is_empty() && list.items.iter().any(|item| !item.expr.columns().is_disjoint(&inputs)) {
            return refuse("UNRESOLVED_ALL_IN_GROUP_BY", "Every item holds an aggregate, so list the keys.", span);
        }
        Ok(grouping)
    }

    /// Checks that the expression of a select item can be a key.
    fn key_of_item(&self, expr: Expr, list: &SelectList, aggregate_class: &'static str) -> Result<Expr> {
        let (read, lifted) = (expr.columns(), &self.frame().lifted);
        let (class, what) = if read.iter().any(|&id| lifted.is_aggregate(id)) {
            (aggregate_class, "an aggregate")
        } else if list.reads_item(&expr) {
            ("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY", "an item that reads an alias")
        } else if read
            .iter()
            .any(|&id| lifted.is_window(id) || list.is_generated(id) && !self.frame().inputs.ids().contains(&id))
        {
            ("UNSUPPORTED_EXPR_FOR_OPERATOR", "a window function or a generator")
        } else {
            return Ok(expr);
        };
        refuse(class, format!("A query cannot group by {what}."), expr.span)
    }
}

/// Collects keys while the sets that hold them are read.
struct Keys<'a> {
    grouping: Grouping,
    list: &'a SelectList,
    outputs: Vec<Binding>,
}

impl Keys<'_> {
    fn sets_of(&mut self, resolver: &mut Resolver<'_>, item: &GroupItem) -> Result<Vec<Set>> {
        match item {
            GroupItem::Set(keys) => self.sets(resolver, std::slice::from_ref(keys)),
            GroupItem::Rollup(sets) => self.sets(resolver, sets).map(rollup),
            GroupItem::Cube(sets) => cube(self.sets(resolver, sets)?),
            GroupItem::GroupingSets(items) => Ok(items
                .iter()
                .map(|item| recurse(|| self.sets_of(resolver, item)))
                .collect::<Result<Vec<_>>>()?
                .concat()),
        }
    }

    fn sets(&mut self, resolver: &mut Resolver<'_>, sets: &[Vec<ast::Expr>]) -> Result<Vec<Set>> {
        sets.iter().map(|set| set.iter().map(|key| self.key(resolver, key)).collect()).collect()
    }

    fn key(&mut self, resolver: &mut Resolver<'_>, written: &ast::Expr) -> Result<usize> {
        let (list, outputs) = (self.list, &self.outputs);
        let (expr, name) = match ordinal(written).filter(|_| resolver.settings.flag("spark.sql.groupByOrdinal", true)) {
            Some(position) => {
                let Some(at) = usize::try_from(position - 1).ok().filter(|&at| at < outputs.len()) else {
                    let message = format!("The select list has no item {position}: it has {}.", outputs.len());
                    return refuse("GROUP_BY_POS_OUT_OF_RANGE", message, written.span);
                };
                (
                    resolver.key_of_item(list.items[at].expr.clone(), list, "GROUP_BY_POS_AGGREGATE")?,
                    outputs[at].name().to_string(),
                )
            }
            None => {
                let mut typed = resolver.expr(written)?;
                let item =
                    |id| outputs.iter().position(|output| output.column.id == id).map(|at| list.items[at].expr.clone());
                if list.reads_item(&typed.expr) {
                    typed.expr.substitute(&item);
                    typed.expr = resolver.key_of_item(typed.expr, list, "GROUP_BY_AGGREGATE")?;
                }
                (typed.expr, typed.text)
            }
        };
        Ok(self.grouping.add_key(expr, &name, resolver.frame()))
    }
}

fn rollup(sets: Vec<Set>) -> Vec<Set> {
    (0..=sets.len()).rev().map(|length| sets[..length].concat()).collect()
}

fn cube(sets: Vec<Set>) -> Result<Vec<Set>> {
    sets.into_iter().try_fold(vec![vec![]], |all, set| product(&all, &[set, vec![]]))
}

fn product(left: &[Set], right: &[Set]) -> Result<Vec<Set>> {
    if left.len() * right.len() > MAX_SETS {
        return Err(Error::new(
            "GROUPING_SIZE_LIMIT_EXCEEDED",
            format!("A query may have at most {MAX_SETS} grouping sets."),
        ));
    }
    Ok(left.iter().flat_map(|a| right.iter().map(move |b| [a.as_slice(), b].concat())).collect())
}
