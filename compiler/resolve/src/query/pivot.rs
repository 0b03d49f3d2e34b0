//! `PIVOT` and `UNPIVOT`.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result};
use firesteel_functions::{CastMode, common_type};
use firesteel_grammar::ast::{self, Ident};
use firesteel_logical::{AggregateCall, Column, ColumnSet, Explode, Expr, Named, Plan, PlanKind};
use firesteel_types::{DataType, Value};

use crate::expr::Typed;
use crate::frame::{Clause, Frame};
use crate::resolver::{Resolver, refuse};
use crate::scope::{Binding, Rows, output};

impl Resolver<'_> {
    /// One aggregation, in which each call is repeated under a filter for each value.
    pub(super) fn pivot(&mut self, rows: Rows, written: &ast::Pivot) -> Result<Rows> {
        let ((pivot, aggregates), frame) = self.framed(Frame::new(Clause::Select, rows.scope), |resolver| {
            Ok((
                resolver.pivot_column(&written.columns)?,
                resolver.exprs(written.aggregates.iter().map(|item| &item.expr))?,
            ))
        })?;
        let (inputs, calls) = (frame.inputs.ids(), frame.lifted.aggregates);
        let is_aggregate = |typed: &&Typed| {
            typed
                .expr
                .columns()
                .iter()
                .all(|id| calls.iter().any(|(column, _)| column.id == *id) || !inputs.contains(id))
        };
        if let Some(plain) = aggregates.iter().find(|typed| {
            !is_aggregate(typed) || !frame.lifted.windows.is_empty() || !frame.lifted.groupings.is_empty()
        }) {
            return refuse("MISSING_AGGREGATION", "PIVOT needs aggregates here.", plain.expr.span);
        }
        let operands = calls.iter().flat_map(|(_, call)| call.args.iter().chain(&call.filter));
        let used: ColumnSet = operands.chain([&pivot]).flat_map(Expr::columns).collect();
        let keys: Vec<&Binding> = frame.inputs.visible().filter(|binding| !used.contains(&binding.column.id)).collect();
        let mut outputs: Vec<_> = keys.iter().map(|&key| (key.clone(), key.expr())).collect();
        // Spark has two plans. The one for these types gives null, even for a count, where a value has no rows.
        let is_sparse = aggregates
            .iter()
            .all(|typed| typed.expr.data_type.is_numeric() || typed.expr.data_type == DataType::Boolean);
        let mut filtered = vec![];
        for item in &written.values {
            let (value, name) = self.pivot_value(item, &pivot.data_type)?;
            let is_value = self.apply("<=>", [pivot.clone(), value])?;
            let mut restrict = |column: &Column, call: &AggregateCall| {
                let filter = Some(Expr::and(call.filter.iter().chain([&is_value]).map(Expr::fresh_copy)));
                let (column, args) = (column.fresh(), call.args.iter().map(Expr::fresh_copy).collect());
                filtered.push((column.clone(), AggregateCall { filter, args, ..call.clone() }));
                Expr::column(&column)
            };
            let results: BTreeMap<_, _> =
                calls.iter().map(|(column, call)| (column.id, restrict(column, call))).collect();
            let count = is_sparse
                .then(|| self.count_rows().map(|call| restrict(&Column::new("rows", DataType::Long, false), &call)))
                .transpose()?;
            for (aggregate, item) in aggregates.iter().zip(&written.aggregates) {
                let mut expr = aggregate.expr.fresh_copy();
                expr.substitute(&|id| results.get(&id).cloned());
                if let Some(count) = &count {
                    let has_rows = self.apply(">", [count.clone(), Expr::literal(Value::Int(0), DataType::Long)])?;
                    expr = self.apply("when", [has_rows, expr])?;
                }
                let suffix = item.aliases.first().map_or(&*aggregate.text, |alias| &alias.text);
                outputs
                    .push(output(if aggregates.len() == 1 { name.clone() } else { format!("{name}_{suffix}") }, expr));
            }
        }
        let mut seen = ColumnSet::new();
        let keys = keys.iter().filter(|key| seen.insert(key.column.id)).map(|key| Named::pass(&key.column)).collect();
        Ok(Rows::project(rows.plan.aggregate(keys, filtered), outputs))
    }

    fn pivot_column(&mut self, names: &[Ident]) -> Result<Expr> {
        let mut columns =
            names.iter().map(|name| self.column(std::slice::from_ref(name))).collect::<Result<Vec<_>>>()?;
        let span = ast::span_of(names);
        let pivot = if columns.len() == 1 { columns.remove(0) } else { self.bind("struct", columns, span)? };
        if !pivot.expr.data_type.is_orderable() {
            return refuse(
                "INCOMPARABLE_PIVOT_COLUMN",
                format!("Values of type {} cannot be compared.", pivot.expr.data_type.sql()),
                span,
            );
        }
        Ok(pivot.expr)
    }

    /// The value in the type of the pivot column, and the name of its column.
    fn pivot_value(&mut self, written: &ast::NamedExpr, data_type: &DataType) -> Result<(Expr, String)> {
        let (value, span) = (self.standalone(&written.expr)?.expr, written.expr.span);
        if !value.is_foldable() {
            return refuse("NON_LITERAL_PIVOT_VALUES", "The values of PIVOT must be constants.", span);
        }
        let name = match written.aliases.first() {
            Some(alias) => alias.text.to_string(),
            None => self
                .cast(value.clone(), &DataType::String, CastMode::Explicit)?
                .evaluate()?
                .as_str()
                .unwrap_or("null")
                .into(),
        };
        let message = format!("The value is {}, but the column is {}.", value.data_type.sql(), data_type.sql());
        let value = self
            .cast(value, &data_type.as_nullable(), CastMode::Explicit)
            .or_else(|_| refuse("PIVOT_VALUE_DATA_TYPE_MISMATCH", message, span))?;
        Ok((value, name))
    }

    /// Explodes an array that has one struct for each group of columns.
    pub(super) fn unpivot(&mut self, rows: Rows, written: &ast::Unpivot) -> Result<Rows> {
        let width = written.value_columns.len();
        let columns = |resolver: &mut Self, group: &ast::UnpivotGroup| {
            group.columns.iter().map(|name| resolver.column(name)).collect()
        };
        let groups: Vec<Vec<Typed>> = self.in_clause(Clause::Other, &rows.scope, |resolver| {
            written.groups.iter().map(|group| columns(resolver, group)).collect()
        })?;
        if groups.iter().any(|group| group.len() != width) {
            return refuse(
                "UNPIVOT_VALUE_SIZE_MISMATCH",
                format!("Each group must have {width} columns."),
                written.span,
            );
        }
        let common = |at: usize| {
            common_type(&groups.iter().map(|group| group[at].expr.data_type.clone()).collect::<Vec<_>>(), self.settings)
        };
        let is_string = |typed: &Typed| typed.expr.data_type == DataType::String;
        let mixes_strings = |at: usize| {
            groups.iter().any(|group| is_string(&group[at]))
                && groups.iter().any(|group| !is_string(&group[at]) && group[at].expr.data_type != DataType::Null)
        };
        let Some(types) = (0..width).map(|at| common(at).filter(|_| !mixes_strings(at))).collect::<Option<Vec<_>>>()
        else {
            return refuse("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "The columns have no type in common.", written.span);
        };
        let used: ColumnSet = groups.iter().flatten().filter_map(|typed| typed.expr.as_column()).collect();
        let mut elements = vec![];
        for (group, written) in groups.into_iter().zip(&written.groups) {
            let names: Vec<_> = group.iter().map(|typed| typed.column_name().map_or("", |name| name)).collect();
            let label =
                self.string(&written.alias.as_ref().map_or(names.join("_"), |alias| alias.text.to_string())).expr;
            let values = group.into_iter().zip(&types).map(|(typed, to)| self.cast(typed.expr, to, CastMode::Implicit));
            let fields = [Ok(label)].into_iter().chain(values).collect::<Result<Vec<_>>>()?;
            elements
                .push(self.named_struct(fields.into_iter().enumerate().map(|(at, field)| (format!("c{at}"), field)))?);
        }
        let array = self.apply("array", elements)?;
        let DataType::Array(array_type) = &array.data_type else {
            return Err(Error::internal("`array` gave no array."));
        };
        let element = Column::new("unpivoted", array_type.element.clone(), false);
        let fields = self.fields_of(Expr::column(&element))?;
        let mut plan: Plan =
            PlanKind::Explode(Explode { input: rows.plan, array, position: None, element, outer: false }).into();
        if !written.include_nulls {
            plan = plan.filter([Expr::or(fields[1..].iter().map(|(_, value)| value.clone().is_null().negated()))]);
        }
        let kept = rows
            .scope
            .visible()
            .filter(|binding| !used.contains(&binding.column.id))
            .map(|binding| (binding.clone(), binding.expr()));
        let names = [&written.name_column].into_iter().chain(&written.value_columns);
        let mut rows = Rows::project(
            plan,
            kept.chain(names.zip(fields).map(|(name, (_, value))| output(name.text.clone(), value))).collect(),
        );
        if let Some(alias) = &written.alias {
            rows.scope.qualify([alias.text.clone()].into());
        }
        Ok(rows)
    }
}
