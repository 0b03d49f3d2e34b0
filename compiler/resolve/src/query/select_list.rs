//! The items of a select list. Later items and clauses may read an item's column, so each is computed once, just
//! before the first node that needs it.

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_grammar::ast::{self, ExprKind};
use firesteel_logical::{Column, ColumnId, ColumnSet, Expr, Named, Plan, PlanKind, Window};

use crate::expr::{Generator, Label, Site, Typed};
use crate::frame::LiftedWindow;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Rows, Scope, output};

#[derive(Debug, Default)]
pub(super) struct SelectList {
    pub items: Vec<Item>,
    generators: Vec<Generator>,
    /// The position of each computed item that no node computes yet.
    pending: BTreeMap<ColumnId, usize>,
}

#[derive(Debug)]
pub(super) struct Item {
    binding: Binding,
    pub expr: Expr,
    /// Its column is a new one, rather than an input's.
    is_computed: bool,
    /// Later items may refer to it by its name.
    is_alias: bool,
    pub is_generated: bool,
}

impl Item {
    /// Grouping may have put a key's column in place of an input's.
    fn output(&self) -> Binding {
        let mut binding = self.binding.clone();
        if let (false, Some(id)) = (self.is_computed, self.expr.as_column()) {
            binding.column = Column { id, nullable: self.expr.nullable, ..binding.column };
        }
        binding
    }
}

impl SelectList {
    pub fn push(&mut self, typed: Typed, alias: Option<&ast::Ident>) {
        let (name, unnamed) = match alias.map(|alias| &alias.text).or(typed.column_name()) {
            Some(name) => (name.clone(), false),
            None => {
                // Spark counts the text of a literal, or of `a[0].b`, as a name of its own.
                let unnamed = typed.expr.as_literal().is_none() && typed.text.contains(['(', ' ']);
                (typed.text.into(), unnamed)
            }
        };
        let is_alias = alias.is_some() || matches!(typed.label, Label::Path(_));
        let (binding, is_computed) = match typed.label {
            Label::Input(input) if alias.is_none() => (Binding { hidden: false, implicit: false, ..input }, false),
            label => {
                let origin = if let Label::Input(input) = label { input.origin } else { None };
                let column = Column::new(name, typed.expr.data_type.clone(), typed.expr.nullable);
                self.pending.insert(column.id, self.items.len());
                (Binding { unnamed, origin, ..column.into() }, true)
            }
        };
        self.items.push(Item { binding, expr: typed.expr, is_computed, is_alias, is_generated: false });
    }

    pub fn scope(&self) -> Scope {
        self.items.iter().map(Item::output).collect()
    }

    /// What is evaluated after aggregation.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let arrays = self.generators.iter_mut().map(|generator| &mut generator.array);
        self.items.iter_mut().map(|item| &mut item.expr).chain(arrays)
    }

    pub fn reads_item(&self, expr: &Expr) -> bool {
        expr.columns().iter().any(|id| self.pending.contains_key(id))
    }

    pub fn is_generated(&self, id: ColumnId) -> bool {
        self.items.iter().any(|item| item.is_generated && item.expr.columns().contains(&id))
    }

    /// The columns that `expr` reads, directly or through items.
    pub fn columns_behind(&self, expr: &Expr) -> ColumnSet {
        let mut read = expr.columns();
        // An item reads only those before it.
        for item in self.items.iter().rev() {
            if item.is_computed && read.contains(&item.binding.column.id) {
                item.expr.add_columns(&mut read);
            }
        }
        read
    }

    pub fn has_generators(&self) -> bool {
        !self.generators.is_empty()
    }

    /// Adds to `plan` the items that `exprs` read, after those that they read in turn.
    pub fn define<'e>(&mut self, mut plan: Plan, exprs: impl IntoIterator<Item = &'e Expr>) -> Plan {
        let pending_in = |expr: &Expr| -> Vec<usize> {
            expr.columns().iter().filter_map(|id| self.pending.get(id)).copied().collect()
        };
        let mut needed: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut unvisited: Vec<_> = exprs.into_iter().flat_map(pending_in).collect();
        while let Some(at) = unvisited.pop() {
            needed.entry(at).or_insert_with(|| {
                let read = pending_in(&self.items[at].expr);
                unvisited.extend(&read);
                read
            });
        }
        // An item reads only those before it, so its layer is known by the time that it is reached.
        let (mut layer_of, mut layers) = (BTreeMap::new(), Vec::<Vec<Named>>::new());
        for (at, read) in needed {
            let layer = read.iter().map(|at| layer_of[at] + 1).max().unwrap_or(0);
            layer_of.insert(at, layer);
            layers.resize_with(layers.len().max(layer + 1), Vec::new);
            let item = &mut self.items[at];
            self.pending.remove(&item.binding.column.id);
            item.binding.column.nullable = item.expr.nullable;
            let expr = std::mem::replace(&mut item.expr, item.binding.expr());
            layers[layer].push(Named { column: item.binding.column.clone(), expr });
        }
        for layer in layers {
            plan = plan.extend(layer);
        }
        plan
    }

    pub fn generate(&mut self, mut plan: Plan) -> Plan {
        for generator in std::mem::take(&mut self.generators) {
            plan = self.define(plan, [&generator.array]);
            plan = generator.explode(plan);
        }
        plan
    }

    /// Calls over the same partitions and order share a node, unless one reads another.
    pub fn add_windows(&mut self, mut plan: Plan, mut windows: Vec<LiftedWindow>) -> Plan {
        while !windows.is_empty() {
            let LiftedWindow { column, partition, order, call } = windows.remove(0);
            let uncomputed: ColumnSet = windows.iter().map(|window| window.column.id).chain([column.id]).collect();
            let joins = |other: &mut LiftedWindow| {
                let is_ready = |operand: &Expr| operand.columns().is_disjoint(&uncomputed) && !self.reads_item(operand);
                other.partition == partition && other.order == order && other.call.operands().all(is_ready)
            };
            let mut calls = vec![(column, call)];
            calls.extend(windows.extract_if(.., joins).map(|other| (other.column, other.call)));
            let operands = partition.iter().chain(order.iter().map(|key| &key.expr)).chain(calls[0].1.operands());
            let input = self.define(plan, operands);
            plan = PlanKind::Window(Window { input, partition, order, calls }).into();
        }
        plan
    }

    pub fn project(self, plan: Plan) -> Rows {
        self.project_after(plan, vec![])
    }

    /// Gives `inputs`, and then the items.
    pub fn project_after(mut self, mut plan: Plan, inputs: Vec<Binding>) -> Rows {
        let readers: Vec<_> =
            self.items.iter().filter(|item| self.reads_item(&item.expr)).map(|item| item.expr.clone()).collect();
        plan = self.define(plan, &readers);
        let outputs = self.items.into_iter().map(|item| {
            let mut binding = item.output();
            binding.column.nullable = item.expr.nullable;
            (binding, item.expr)
        });
        let inputs = inputs.into_iter().map(|input| (input.clone(), input.expr()));
        Rows::project(plan, inputs.chain(outputs).collect())
    }
}

impl Resolver<'_> {
    pub(super) fn select_list(&mut self, written: &[ast::NamedExpr]) -> Result<SelectList> {
        let has_lateral_aliases = self.settings.flag("spark.sql.lateralColumnAlias.enableImplicitResolution", true);
        let mut list = SelectList::default();
        for item in written {
            let first = list.items.len();
            self.select_item(item, &mut list)?;
            let is_alias = |added: &&Item| has_lateral_aliases && added.is_alias;
            self.frame_mut().aliases.bindings.extend(list.items[first..].iter().filter(is_alias).map(Item::output));
        }
        Ok(list)
    }

    fn select_item(&mut self, ast::NamedExpr { expr, aliases }: &ast::NamedExpr, list: &mut SelectList) -> Result<()> {
        let windows = self.frame().lifted.windows.len();
        let site = Site { outer: false, columns: Some(aliases.len()).filter(|&count| count > 1), span: expr.span };
        if let ExprKind::Call(call) = &expr.kind
            && call.over.is_none()
            && let name = self.name(&call.name)?
            && let Some(mut generator) = self.generator(&name, &call.arguments, site).at(expr.span)?
        {
            if self.frame().lifted.windows.len() > windows {
                return refuse(
                    "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "A generator cannot take a window function.",
                    expr.span,
                );
            }
            generator.rename(aliases, "UDTF_ALIAS_NUMBER_MISMATCH")?;
            for (name, expr) in std::mem::take(&mut generator.outputs) {
                let (binding, expr) = output(name, expr);
                list.pending.insert(binding.column.id, list.items.len());
                list.items.push(Item {
                    binding,
                    expr,
                    is_computed: true,
                    is_alias: !aliases.is_empty(),
                    is_generated: true,
                });
            }
            list.generators.push(generator);
            return Ok(());
        }
        match aliases.as_slice() {
            [] => self.expanded(expr)?.into_iter().for_each(|typed| list.push(typed, None)),
            [alias] => list.push(self.expr(expr)?, Some(alias)),
            _ => return refuse("MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator can have several names.", expr.span),
        }
        Ok(())
    }
}
