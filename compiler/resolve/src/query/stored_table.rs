//! Reading a table's files: those under its folder, but for partitions that were dropped or are stored elsewhere.

use std::collections::BTreeMap;

use firesteel_catalog::{Column, Files, Partition, PartitionState, Relation, Table};
use firesteel_diagnostic::Result;
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, TypeKind};
use firesteel_logical::{Expr, Named, Plan, PlanKind, Query, SetOp};
use firesteel_types::{DataType, Value};

use crate::resolver::Resolver;
use crate::scope::{Rows, output};

impl Resolver<'_> {
    pub(super) fn stored_table(
        &mut self,
        relation: &Relation,
        table: &Table,
        options: BTreeMap<String, String>,
    ) -> Result<Rows> {
        let (name, mut files) = (relation.name.to_string(), relation.files().unwrap_or_default());
        files.options.extend(options);
        let mut rows = self.scan(&name, &files)?;
        let mut elsewhere = vec![];
        let mut excluded = vec![];
        for (partition, state) in table.partitions.iter().filter(|(_, state)| **state != PartitionState::Added) {
            let values = self.partition_constants(relation, partition)?;
            excluded.push(self.is_partition(&rows, values.clone())?);
            if let PartitionState::At(location) = state {
                let plan =
                    self.scan(&name, &Files { options: files.options.clone(), ..relation.files_at(location) })?.plan;
                elsewhere.push(Query::of(
                    plan.extend(values.into_iter().map(|value| Named::new("partition", value)).collect()),
                ));
            }
        }
        rows.plan = rows.plan.filter(excluded.into_iter().map(Expr::negated));
        if !elsewhere.is_empty() {
            let columns = relation.columns.iter().map(|column| (&column.field).into()).collect();
            let inputs = [rows.into_query()].into_iter().chain(elsewhere).collect();
            rows = Rows::of(PlanKind::SetOp { op: SetOp::Union, all: true, inputs, columns }.into());
        }
        self.pad_stored_chars(rows, relation)
    }

    pub fn scan(&mut self, name: &str, files: &Files) -> Result<Rows> {
        if let Some((_, table)) = self.opened.iter().find(|(opened, _)| opened == files) {
            return Ok(Rows::of(Plan::scan(name, table.clone())));
        }
        let table = self.host.open(files, self.settings)?;
        self.opened.push((files.clone(), table.clone()));
        Ok(Rows::of(Plan::scan(name, table)))
    }

    /// The partition's values, in the types of their columns.
    pub fn partition_constants(&self, relation: &Relation, partition: &Partition) -> Result<Vec<Expr>> {
        let constant = |(column, text): (&Column, &Option<String>)| {
            let text = Expr::literal(text.as_deref().map_or(Value::Null, Value::from), DataType::String);
            self.cast(text, &column.field.data_type, CastMode::Explicit)
        };
        relation.partition_columns().iter().zip(partition).map(constant).collect()
    }

    /// Whether a row of a table has these values in its last columns.
    pub fn is_partition(&self, rows: &Rows, values: Vec<Expr>) -> Result<Expr> {
        let columns = &rows.scope.bindings[rows.scope.bindings.len() - values.len()..];
        let tests = columns.iter().zip(values).map(|(column, value)| self.apply("<=>", [column.expr(), value]));
        Ok(Expr::and(tests.collect::<Result<Vec<_>>>()?))
    }

    /// Files that another program wrote may hold `CHAR` values without their padding.
    fn pad_stored_chars(&self, rows: Rows, relation: &Relation) -> Result<Rows> {
        let length = |column: &Column| match column.declared {
            Some(ast::Type { kind: TypeKind::Char(length), .. }) => Some(length),
            _ => None,
        };
        if relation.columns.iter().all(|column| length(column).is_none()) {
            return Ok(rows);
        }
        let mut outputs = vec![];
        for (binding, column) in rows.scope.bindings.into_iter().zip(&relation.columns) {
            let value = binding.expr();
            outputs.push(match length(column) {
                Some(length) => {
                    let length = Expr::literal(Value::Int(length.into()), DataType::Int);
                    let length = self.apply("greatest", [length, self.apply("length", [value.clone()])?])?;
                    output(binding.column.name, self.apply("rpad", [value, length])?)
                }
                None => (binding, value),
            });
        }
        Ok(Rows::project(rows.plan, outputs))
    }
}
