//! `DESCRIBE`.

use firesteel_catalog::{Column, FunctionKind, Relation, RelationKind, SESSION_CATALOG};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, Describe, ObjectKind, ObjectName};
use firesteel_logical::Query;
use firesteel_types::Value;

use super::Session;
use super::listing::{listing, redacted, text};
use crate::expr::{WINDOW_FUNCTIONS, is_generator};
use crate::resolver::refuse;

const COLUMNS: [&str; 3] = ["col_name", "data_type", "comment"];
const INFO: [&str; 2] = ["info_name", "info_value"];

impl Session<'_> {
    pub(super) fn describe(&self, describe: &Describe) -> Result<Query> {
        match describe {
            Describe::Object { kind: ObjectKind::Database, name, extended } => self.describe_database(name, *extended),
            Describe::Object { name, extended, .. } => self.describe_function(name, *extended),
            Describe::Query(query) => {
                let scope = self.resolver().query(query)?.scope;
                Ok(listing(
                    COLUMNS,
                    scope.visible().map(|binding| column_row(&Column { declared: None, ..binding.catalog_column() })),
                ))
            }
            Describe::Table { name, as_json: true, .. } => {
                self.named_relation(name).and(Err(Error::not_implemented("DESCRIBE ... AS JSON")))
            }
            Describe::Table { name, extended, partition, column, .. } if column.is_empty() => {
                self.describe_table(name, *extended, partition)
            }
            Describe::Table { name, extended, column, .. } => {
                let relation = self.named_relation(name)?;
                let [name, data_type, comment] = column_row(
                    &relation.columns[self.resolver().column_position(&relation, column, "COLUMN_NOT_FOUND")?],
                );
                let known = [
                    ("col_name", name),
                    ("data_type", data_type),
                    ("comment", if comment.is_null() { text("NULL") } else { comment }),
                ];
                let statistics =
                    ["min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len", "histogram"];
                let unknown = statistics.into_iter().filter(|_| *extended).map(|name| (name, text("NULL")));
                Ok(listing(INFO, known.into_iter().chain(unknown).map(|(name, value)| [text(name), value])))
            }
        }
    }

    fn describe_table(&self, name: &ObjectName, extended: bool, partition: &ast::PartitionSpec) -> Result<Query> {
        let relation = self.named_relation(name)?;
        if !partition.is_empty() {
            if relation.is_view() {
                return refuse("FORBIDDEN_OPERATION", "A view has no partitions.", name.span());
            }
            self.expect_partition(&relation, &self.whole_partition(&relation, partition)?, true)?;
        }
        let row = |first: &str, second: &str| [text(first), text(second), text("")];
        let mut rows: Vec<_> = relation.columns.iter().map(column_row).collect();
        if !relation.partition_columns().is_empty() {
            rows.extend([row("# Partition Information", ""), ["# col_name", "data_type", "comment"].map(text)]);
            rows.extend(relation.partition_columns().iter().map(column_row));
        }
        if extended && !relation.name.is_temporary() {
            rows.extend([row("", ""), row("# Detailed Table Information", "")]);
            rows.extend(details(&relation).iter().map(|(name, value)| row(name, value)));
        }
        let default_row = |column: &Column| {
            Some([text(&column.field.name), text(type_text(column)), text(column.default.as_ref()?.to_string())])
        };
        let defaults: Vec<_> = relation.columns.iter().filter_map(default_row).collect();
        if !defaults.is_empty() {
            rows.extend([row("", ""), row("# Column Default Values", "")].into_iter().chain(defaults));
        }
        Ok(listing(COLUMNS, rows))
    }

    fn describe_database(&self, name: &ObjectName, extended: bool) -> Result<Query> {
        let database = self.named_database(Some(name))?;
        let properties: Vec<_> =
            database.properties.iter().map(|(key, value)| format!("({key},{})", redacted(key, value))).collect();
        let properties = if properties.is_empty() { String::new() } else { format!("({})", properties.join(", ")) };
        let rows = [
            ["Catalog Name", SESSION_CATALOG],
            ["Namespace Name", &database.name],
            ["Comment", database.comment.as_deref().unwrap_or_default()],
            ["Location", &database.location],
        ];
        Ok(listing(
            INFO,
            rows.into_iter().chain(extended.then_some(["Properties", &properties])).map(|row| row.map(text)),
        ))
    }

    pub(super) fn describe_function(&self, name: &ObjectName, extended: bool) -> Result<Query> {
        let mut resolver = self.resolver();
        let name = resolver.name(name)?;
        let builtin = if let [only] = name.as_slice() { only.text.to_lowercase() } else { String::new() };
        let mut forms: Vec<_> = firesteel_functions::describe(&builtin)
            .iter()
            .map(|form| (form.signature.0, form.doc, form.example))
            .collect();
        forms.extend(
            firesteel_aggregates::describe(&builtin).iter().map(|form| (form.signature.0, form.doc, form.example)),
        );
        let is_builtin = !forms.is_empty() || is_generator(&builtin) || WINDOW_FUNCTIONS.contains(&builtin.as_str());
        let mut lines = vec![];
        if is_builtin && resolver.find_temporary_function(&name).is_none() {
            lines.push(format!("Function: {builtin}"));
            lines.extend(forms.iter().map(|(signature, summary, _)| format!("Usage: {signature} - {summary}")));
            lines.extend(
                forms.iter().filter(|_| extended).map(|(.., (call, result))| format!("Example: {call} gives {result}")),
            );
        } else {
            let function = resolver.find_function(&name)?.ok_or_else(|| resolver.unresolved_routine(&name))?;
            lines.push(format!("Function: {}", function.name.parts().join(".")));
            lines.extend(stored_function_lines(&function.kind, extended));
        }
        Ok(listing(["function_desc"], lines.iter().map(|line| [text(line)])))
    }
}

fn stored_function_lines(kind: &FunctionKind, extended: bool) -> Vec<String> {
    let (kind, function, returns) = match kind {
        FunctionKind::Class(class) => return vec![format!("Class: {}", class.class), "Usage: N/A.".into()],
        FunctionKind::Scalar { function, returns } => ("SCALAR", function, returns.sql()),
        FunctionKind::Table { function, returns } => {
            let fields: Vec<_> =
                returns.iter().map(|field| format!("{} {}", field.name, field.data_type.sql())).collect();
            ("TABLE", function, fields.join(", "))
        }
    };
    let input: Vec<_> = function
        .parameters
        .iter()
        .map(|parameter| format!("{} {}", parameter.name, parameter.data_type.sql()))
        .collect();
    let mut lines =
        vec![format!("Type: {kind}"), format!("Input: {}", input.join(", ")), format!("Returns: {returns}")];
    if extended {
        lines.extend(function.comment.iter().map(|comment| format!("Comment: {comment}")));
        lines.push(format!("Deterministic: {}", function.deterministic));
        lines.push(format!("Data Access: {}", if function.reads_data { "READS SQL DATA" } else { "CONTAINS SQL" }));
        lines.push(format!("Body: {}", function.body));
    }
    lines
}

fn type_text(column: &Column) -> String {
    let declared = column.declared.as_ref().map(|declared| declared.to_string().to_lowercase().replace(' ', ""));
    declared.unwrap_or_else(|| column.field.data_type.to_string())
}

fn column_row(column: &Column) -> [Value; 3] {
    [text(&column.field.name), text(type_text(column)), column.comment.as_ref().map_or(Value::Null, text)]
}

pub(super) fn details(relation: &Relation) -> Vec<(&'static str, String)> {
    let listed = |entries: &std::collections::BTreeMap<String, String>| {
        let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}={}", redacted(key, value))).collect();
        (!entries.is_empty()).then(|| format!("[{}]", entries.join(", ")))
    };
    let table = relation.table();
    let rows = [
        ("Catalog", Some(SESSION_CATALOG.into())),
        ("Database", relation.name.database.as_deref().map(String::from)),
        ("Table", Some(relation.name.name.to_string())),
        ("Type", Some(table.map_or("VIEW", |table| if table.managed { "MANAGED" } else { "EXTERNAL" }).into())),
        ("Provider", table.map(|table| if table.is_hive { "hive".into() } else { table.files.format.clone() })),
        ("Comment", relation.comment.clone()),
        ("View Text", if let RelationKind::View(view) = &relation.kind { Some(view.query.to_string()) } else { None }),
        ("Table Properties", listed(&relation.properties)),
        ("Location", table.map(|table| table.files.path.clone())),
        ("Storage Properties", table.and_then(|table| listed(&table.files.options))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
