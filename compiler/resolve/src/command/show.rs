//! `SHOW`.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_aggregates::aggregate_names;
use firesteel_catalog::{Column, GLOBAL_TEMP, Relation, RelationKind, SESSION_CATALOG, Table, View};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::function_names;
use firesteel_grammar::ast::{Ident, Listing, ObjectName, PartitionSpec, SchemaBinding, Show, StatementKind};
use firesteel_grammar::{parse_statement, sql_name, sql_string};
use firesteel_logical::Query;
use firesteel_types::Value;

use super::Session;
use super::describe::details;
use super::listing::{listing, redacted, text};
use super::partition::{folder, matches};
use crate::expr::{GENERATORS, WINDOW_FUNCTIONS};
use crate::resolver::refuse;

impl Session<'_> {
    pub(super) fn show(&self, show: &Show) -> Result<Query> {
        Ok(match show {
            Show::Objects { listing, database, pattern } => {
                self.show_objects(*listing, database.as_ref(), pattern.as_deref())?
            }
            Show::CurrentDatabase => {
                listing(["catalog", "namespace"], [[text(SESSION_CATALOG), text(self.catalog.current_database())]])
            }
            Show::TableExtended { database, pattern, partition } => {
                self.show_extended(database.as_ref(), pattern, partition)?
            }
            Show::Properties { table, key } => {
                let relation = self.named_relation(table)?;
                let missing = |key| format!("Table {} does not have property: {key}", relation.name.parts().join("."));
                let entries = match key {
                    Some(key) => {
                        [(key.clone(), relation.properties.get(key).cloned().unwrap_or_else(|| missing(key)))].into()
                    }
                    None => relation.properties.clone(),
                };
                listing(["key", "value"], entries.iter().map(|(key, value)| [text(key), text(redacted(key, value))]))
            }
            Show::Columns { table, database } => {
                let relation = self.named_relation(&self.name_within(table, database.as_ref())?)?;
                listing(["col_name"], relation.columns.iter().map(|column| [text(&column.field.name)]))
            }
            Show::Partitions { table, partition } => {
                let relation = self.named_table(table)?;
                let names = relation.partition_columns().iter().map(|column| column.field.name.clone());
                if names.len() == 0 {
                    let class = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY";
                    return refuse(class, format!("`{}` has no partition columns.", relation.name), table.span());
                }
                let spec = self.resolver().partition_values(&relation, partition)?;
                let shown = self
                    .partitions(&relation)?
                    .into_iter()
                    .flatten()
                    .filter(|partition| matches(&relation, partition, &spec));
                listing(
                    ["partition"],
                    shown.map(|partition| [text(folder(&names.clone().zip(partition).collect::<Vec<_>>()))]),
                )
            }
            Show::CreateTable { table, .. } => {
                let relation = self.named_relation(table)?;
                let statement = match &relation.kind {
                    RelationKind::Table(table) if !relation.is_view() => create_table(&relation, table),
                    RelationKind::View(view) if !relation.name.is_temporary() => self.create_view_text(&relation, view),
                    _ => return refuse("EXPECT_PERMANENT_VIEW_NOT_TEMP", "The view is temporary.", table.span()),
                };
                listing(["createtab_stmt"], [[text(statement)]])
            }
        })
    }

    fn show_extended(&self, database: Option<&ObjectName>, pattern: &str, partition: &PartitionSpec) -> Result<Query> {
        let database = self.named_database(database)?;
        if !partition.is_empty() {
            let name = [&*database.name, pattern].map(|part| Ident::new(part, Default::default()));
            let relation = self.named_table(&ObjectName::Parts(name.into()))?;
            self.expect_partition(&relation, &self.whole_partition(&relation, partition)?, true)?;
        }
        let relations = [Some(&*database.name), None].into_iter().flat_map(|database| self.catalog.relations(database));
        let rows = relations.filter(|relation| matches_pattern(pattern, &relation.name.name)).map(|relation| {
            let information: String =
                details(&relation).iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
            let name = &relation.name;
            [
                text(name.database.as_deref().unwrap_or_default()),
                text(&name.name),
                Value::Boolean(name.is_temporary()),
                text(information),
            ]
        });
        Ok(listing(["namespace", "tableName", "isTemporary", "information"], rows))
    }

    fn name_within(&self, table: &ObjectName, database: Option<&ObjectName>) -> Result<ObjectName> {
        let mut name = self.resolver().name(table)?;
        if let Some(database) =
            database.map(|database| self.resolver().name(database)).transpose()?.and_then(|mut parts| parts.pop())
        {
            match name.iter().nth_back(1) {
                None => name.insert(0, database),
                Some(own) if own.is(&database.text) => {}
                Some(_) => {
                    return refuse("SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "The two databases differ.", database.span);
                }
            }
        }
        Ok(ObjectName::Parts(name))
    }

    fn show_objects(&self, kind: Listing, database: Option<&ObjectName>, pattern: Option<&str>) -> Result<Query> {
        let is_shown = |name: &str| pattern.is_none_or(|pattern| matches_pattern(pattern, name));
        let names = |column, names: BTreeSet<String>| {
            listing([column], names.iter().filter(|name| is_shown(name)).map(|name| [text(name)]))
        };
        let is_global = |name: &[Ident]| matches!(name, [only] if only.is(GLOBAL_TEMP));
        let database = match kind {
            Listing::Catalogs => return Ok(names("catalog", [SESSION_CATALOG.into()].into())),
            Listing::Databases => {
                return Ok(names(
                    "namespace",
                    self.catalog.databases().iter().map(|database| database.name.to_string()).collect(),
                ));
            }
            Listing::Procedures => return Err(Error::not_implemented("SHOW PROCEDURES")),
            _ if matches!(database, Some(ObjectName::Parts(name)) if is_global(name)) => GLOBAL_TEMP.into(),
            _ => self.named_database(database)?.name.clone(),
        };
        if matches!(kind, Listing::Tables | Listing::Views) {
            let relations = [Some(&*database), None].into_iter().flat_map(|database| self.catalog.relations(database));
            let rows = relations
                .filter(|relation| is_shown(&relation.name.name) && (kind == Listing::Tables || relation.is_view()))
                .map(|relation| {
                    let name = &relation.name;
                    [
                        text(name.database.as_deref().unwrap_or_default()),
                        text(&name.name),
                        Value::Boolean(name.is_temporary()),
                    ]
                });
            return Ok(listing(
                ["namespace", if kind == Listing::Tables { "tableName" } else { "viewName" }, "isTemporary"],
                rows,
            ));
        }
        let mut shown = BTreeSet::new();
        if kind != Listing::UserFunctions {
            let builtin = function_names().chain(aggregate_names()).chain(WINDOW_FUNCTIONS).chain(GENERATORS);
            shown.extend(builtin.filter(|name| is_shown(name)).map(String::from));
        }
        if kind != Listing::SystemFunctions {
            let stored = [Some(&*database), None].into_iter().flat_map(|database| self.catalog.functions(database));
            shown.extend(
                stored.filter(|function| is_shown(&function.name.name)).map(|function| function.name.parts().join(".")),
            );
        }
        Ok(listing(["function"], shown.iter().map(|name| [text(name)])))
    }

    fn create_view_text(&self, relation: &Relation, view: &View) -> String {
        let column = |column: &Column| format!("{}{}", sql_name(&column.field.name), comment(" ", &column.comment));
        let columns: Vec<_> = relation.columns.iter().map(column).collect();
        let binding = match view.binding {
            _ if !self.settings.flag("spark.sql.legacy.viewSchemaBindingMode", true) => "",
            SchemaBinding::Binding => "\nWITH SCHEMA BINDING",
            SchemaBinding::Compensation => "\nWITH SCHEMA COMPENSATION",
            SchemaBinding::TypeEvolution => "\nWITH SCHEMA TYPE EVOLUTION",
            SchemaBinding::Evolution => "\nWITH SCHEMA EVOLUTION",
        };
        // The text as it was written, unless variables went into it.
        let written = view.query.span.locate().map(|location| location.text().to_owned());
        let is_faithful = |text: &String| {
            parse_statement(text, view.query.span, Default::default(), &vec![])
                .is_ok_and(|parsed| matches!(parsed.kind, StatementKind::Query(query) if query == *view.query))
        };
        let query = written.filter(is_faithful).unwrap_or_else(|| view.query.to_string());
        let (comment, properties) =
            (comment("\n", &relation.comment), properties("TBLPROPERTIES", &relation.properties));
        format!(
            "CREATE VIEW {} (\n  {}){comment}{properties}{binding}\nAS {query}\n",
            relation.name,
            columns.join(",\n  ")
        )
    }
}

fn create_table(relation: &Relation, table: &Table) -> String {
    let column = |column: &Column| {
        let data_type = column.declared.as_ref().map_or(column.field.data_type.sql(), ToString::to_string);
        let default = column.default.as_ref().map(|default| format!(" DEFAULT {default}")).unwrap_or_default();
        format!("{} {data_type}{default}{}", sql_name(&column.field.name), comment(" ", &column.comment))
    };
    let columns: Vec<_> = relation.columns.iter().map(column).collect();
    let mut text = format!(
        "CREATE TABLE {} (\n  {})\nUSING {}",
        relation.name.parts().join("."),
        columns.join(",\n  "),
        table.files.format
    );
    text += &properties("OPTIONS", &table.files.options);
    if !table.files.partition_columns.is_empty() {
        let names: Vec<_> = table.files.partition_columns.iter().map(|name| sql_name(name)).collect();
        text += &format!("\nPARTITIONED BY ({})", names.join(", "));
    }
    if let Some(buckets) = &table.buckets {
        text += &format!("\n{buckets}");
    }
    text += &comment("\n", &relation.comment);
    if !table.managed {
        let scheme = if table.files.path.starts_with('/') { "file:" } else { "" };
        text += &format!("\nLOCATION {}", sql_string(&format!("{scheme}{}", table.files.path)));
    }
    text + &properties("TBLPROPERTIES", &relation.properties) + "\n"
}

fn comment(before: &str, comment: &Option<String>) -> String {
    comment.as_ref().map(|comment| format!("{before}COMMENT {}", sql_string(comment))).unwrap_or_default()
}

fn properties(keyword: &str, entries: &BTreeMap<String, String>) -> String {
    let entries: Vec<_> = entries
        .iter()
        .map(|(key, value)| format!("{} = {}", sql_string(key), sql_string(redacted(key, value))))
        .collect();
    if entries.is_empty() { String::new() } else { format!("\n{keyword} (\n  {})", entries.join(",\n  ")) }
}

/// `*` stands for any characters, and `|` separates alternatives.
fn matches_pattern(pattern: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    pattern.trim().to_lowercase().split('|').any(|alternative| {
        let mut pieces = alternative.split('*');
        let rest = name.strip_prefix(pieces.next().unwrap_or_default());
        let Some(last) = pieces.next_back() else { return rest == Some("") };
        rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
            .is_some_and(|rest| rest.ends_with(last))
    })
}
