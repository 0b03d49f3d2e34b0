//! One entry of the catalog, to and from JSON. Types are in Spark's JSON form, and syntax trees are printed as SQL.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use firesteel_catalog::*;
use firesteel_diagnostic::{Source, Span};
use firesteel_grammar::ast::{self, SchemaBinding};
use firesteel_grammar::{Options, parse_expr, parse_statement, parse_type};
use firesteel_text::schema;
use firesteel_types::{DataType, Field, Settings};
use serde_json::{Value, json};

/// Stands for the warehouse folder in a location, so that the folder can be moved, or named from elsewhere.
const WAREHOUSE: &str = "${warehouse}";
const BINDINGS: [(SchemaBinding, &str); 4] = [
    (SchemaBinding::Binding, "binding"),
    (SchemaBinding::Compensation, "compensation"),
    (SchemaBinding::TypeEvolution, "type evolution"),
    (SchemaBinding::Evolution, "evolution"),
];

#[derive(Clone)]
pub(crate) enum Entry {
    Database(Arc<Database>),
    Relation(Arc<Relation>),
    Function(Arc<Function>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Database(Arc<str>),
    Relation(QualifiedName),
    Function(QualifiedName),
}

impl Key {
    pub(crate) fn find_in(&self, catalog: &Catalog) -> Option<Entry> {
        match self {
            Self::Database(name) => catalog.database(name).map(Entry::Database),
            Self::Relation(name) => catalog.relation(name).map(Entry::Relation),
            Self::Function(name) => catalog.function(name).map(Entry::Function),
        }
    }

    pub(crate) fn remove_from(&self, catalog: &mut Catalog) {
        match self {
            Self::Database(name) if **name == *DEFAULT_DATABASE => {}
            Self::Database(name) => {
                catalog.database(name).into_iter().for_each(|database| catalog.remove_database(&database))
            }
            Self::Relation(name) => _ = catalog.remove_relation(name),
            Self::Function(name) => _ = catalog.remove_function(name),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Database(name) => write!(f, "the database `{name}`"),
            Self::Relation(name) | Self::Function(name) => write!(f, "`{name}`"),
        }
    }
}

impl Entry {
    /// Those that are not temporary.
    pub(crate) fn all_of(catalog: &Catalog) -> impl Iterator<Item = Self> {
        catalog.databases().into_iter().flat_map(|database| {
            let relations = catalog.relations(Some(&database.name)).into_iter().map(Self::Relation);
            let functions = catalog.functions(Some(&database.name)).into_iter().map(Self::Function);
            relations.chain(functions).chain([Self::Database(database)])
        })
    }

    pub(crate) fn key(&self) -> Key {
        match self {
            Self::Database(database) => Key::Database(database.name.clone()),
            Self::Relation(relation) => Key::Relation(relation.name.clone()),
            Self::Function(function) => Key::Function(function.name.clone()),
        }
    }

    /// Whether the catalog has not touched it since `other` was taken.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Database(a), Self::Database(b)) => Arc::ptr_eq(a, b),
            (Self::Relation(a), Self::Relation(b)) => Arc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub(crate) fn put_in(&self, catalog: &mut Catalog) {
        match self {
            Self::Database(database) => catalog.put_database((**database).clone()),
            Self::Relation(relation) => catalog.put_relation((**relation).clone()),
            Self::Function(function) => catalog.put_function((**function).clone()),
        }
    }

    /// `None` for what needs no storing: a data frame, or the default database as every catalog starts with it.
    pub(crate) fn to_json(&self, warehouse: &Path) -> Option<Value> {
        Some(match self {
            Self::Database(database) => {
                let Database { name, location, comment, properties } = &**database;
                if **name == *DEFAULT_DATABASE && properties.is_empty() && Path::new(location) == warehouse {
                    return None;
                }
                json!({"database": **name, "location": stored_location(location, warehouse), "comment": comment, "properties": properties})
            }
            Self::Relation(relation) => {
                let Relation { name, columns, kind, comment, properties, version: _, cache: _ } = &**relation;
                let (key, details) = match kind {
                    RelationKind::Table(table) => ("table", table_to_json(table, warehouse)),
                    RelationKind::View(View { query, query_columns, binding, definition }) => {
                        let binding = BINDINGS.iter().find(|(known, _)| known == binding)?.1;
                        let details = json!({"query": query.to_string(), "query_columns": names(query_columns), "binding": binding});
                        ("view", with_definition(details, definition))
                    }
                    RelationKind::Plan { .. } => return None,
                };
                let columns: Value = columns.iter().map(column_to_json).collect();
                json!({"database": name.database.as_deref(), "name": *name.name, key: details, "columns": columns, "comment": comment, "properties": properties})
            }
            Self::Function(function) => {
                let Function { name, kind } = &**function;
                let details = match kind {
                    FunctionKind::Scalar { function, returns } => function_to_json(function, returns, false),
                    FunctionKind::Table { function, returns } => {
                        function_to_json(function, &DataType::Struct(returns.clone()), true)
                    }
                    FunctionKind::Class(JavaClass { class, returns }) => {
                        json!({"class": class, "returns": returns.as_ref().map(schema::to_json)})
                    }
                };
                json!({"database": name.database.as_deref(), "name": *name.name, "function": details})
            }
        })
    }

    pub(crate) fn from_json(json: &Value, warehouse: &Path) -> Option<Self> {
        let (database, comment) = (json["database"].as_str()?, text(&json["comment"]));
        let Some(name) = json["name"].as_str().map(|name| QualifiedName::new(database, name)) else {
            let location = real_location(&json["location"], warehouse)?;
            return Some(Self::Database(Arc::new(Database {
                name: database.into(),
                location,
                comment,
                properties: map(&json["properties"])?,
            })));
        };
        if let Some(details) = json.get("function") {
            return Some(Self::Function(Arc::new(Function { kind: function_from_json(details, &name)?, name })));
        }
        let kind = match json.get("view") {
            None => RelationKind::Table(table_from_json(&json["table"], warehouse)?),
            Some(view) => {
                let (statement, definition) = parse_defined(view, "query", &name, |text, span| {
                    parse_statement(text, span, Options::default(), &Default::default()).ok()
                })?;
                let ast::StatementKind::Query(query) = statement.kind else { return None };
                let binding = BINDINGS.iter().find(|(_, known)| view["binding"] == *known)?.0;
                RelationKind::View(View {
                    query: Arc::new(query),
                    query_columns: list(&view["query_columns"], name_of)?,
                    binding,
                    definition,
                })
            }
        };
        let relation = Relation::new(name, list(&json["columns"], column_from_json)?, kind);
        Some(Self::Relation(Arc::new(Relation { comment, properties: map(&json["properties"])?, ..relation })))
    }
}

fn stored_location(location: &str, warehouse: &Path) -> String {
    match Path::new(location).strip_prefix(warehouse) {
        Ok(within) => format!("{WAREHOUSE}/{}", within.display()),
        Err(_) if location.contains(":/") => location.to_owned(),
        Err(_) => std::path::absolute(location).map_or_else(|_| location.to_owned(), |path| path.display().to_string()),
    }
}

fn real_location(json: &Value, warehouse: &Path) -> Option<String> {
    let stored = json.as_str()?;
    Some(
        stored.strip_prefix(WAREHOUSE).map_or_else(
            || stored.to_owned(),
            |within| format!("{}{}", warehouse.display(), within.trim_end_matches('/')),
        ),
    )
}

fn table_to_json(Table { files, managed, is_hive, buckets, partitions }: &Table, warehouse: &Path) -> Value {
    let buckets = buckets.as_ref().map(|ast::Buckets { columns, sorted_by, count }| {
        let sorted_by: Value = sorted_by.iter().map(|item| json!([item.expr.to_string(), item.descending])).collect();
        json!({"columns": names(columns.iter().map(|column| &column.text)), "sorted_by": sorted_by, "count": count})
    });
    let partition = |(values, state)| match state {
        &PartitionState::Added => json!({"values": values}),
        PartitionState::At(location) => json!({"values": values, "location": location}),
        PartitionState::Dropped => json!({"values": values, "dropped": true}),
    };
    let Files { format, path, options, fields: _, partition_columns, may_be_missing } = files;
    json!({
        "format": format,
        "location": stored_location(path, warehouse),
        "options": options,
        "partition_columns": names(partition_columns),
        "may_be_missing": may_be_missing,
        "managed": managed,
        "is_hive": is_hive,
        "buckets": buckets,
        "partitions": partitions.iter().map(partition).collect::<Value>(),
    })
}

fn table_from_json(json: &Value, warehouse: &Path) -> Option<Table> {
    let buckets = |json: &Value| {
        let column = |name: &Value| Some(ast::Ident { text: name_of(name)?, quoted: false, span: Span::NONE });
        let item = |item: &Value| {
            Some(ast::SortItem { expr: expr(&item[0])?, descending: item[1].as_bool()?, nulls_first: None })
        };
        Some(ast::Buckets {
            columns: list(&json["columns"], column)?,
            sorted_by: list(&json["sorted_by"], item)?,
            count: json["count"].as_u64()?.try_into().ok()?,
        })
    };
    let partition = |json: &Value| {
        let state = match text(&json["location"]) {
            Some(location) => PartitionState::At(location),
            None if json["dropped"] == true => PartitionState::Dropped,
            None => PartitionState::Added,
        };
        Some((serde_json::from_value(json["values"].clone()).ok()?, state))
    };
    Some(Table {
        files: Files {
            format: text(&json["format"])?,
            path: real_location(&json["location"], warehouse)?,
            options: map(&json["options"])?,
            fields: None,
            partition_columns: list(&json["partition_columns"], name_of)?,
            may_be_missing: json["may_be_missing"].as_bool()?,
        },
        managed: json["managed"].as_bool()?,
        is_hive: json["is_hive"].as_bool()?,
        buckets: optional(&json["buckets"], buckets)?,
        partitions: list(&json["partitions"], partition)?.into_iter().collect(),
    })
}

fn column_to_json(Column { field, declared, default, comment }: &Column) -> Value {
    let mut json = json!({"name": *field.name, "type": schema::to_json(&field.data_type), "nullable": field.nullable});
    let extras = [
        ("declared", declared.as_ref().map(ToString::to_string)),
        ("default", default.as_ref().map(ToString::to_string)),
        ("comment", comment.clone()),
    ];
    extras.into_iter().filter_map(|(key, text)| Some((key, text?))).for_each(|(key, text)| json[key] = text.into());
    json
}

fn column_from_json(json: &Value) -> Option<Column> {
    Some(Column {
        field: Field::new(name_of(&json["name"])?, schema::from_json(&json["type"])?, json["nullable"].as_bool()?),
        declared: optional(&json["declared"], |declared| parse_type(declared.as_str()?, Span::NONE).ok())?,
        default: optional(&json["default"], expr)?,
        comment: text(&json["comment"]),
    })
}

fn function_to_json(function: &SqlFunction, returns: &DataType, is_table: bool) -> Value {
    let SqlFunction { parameters, body, comment, deterministic, reads_data, definition } = function;
    let parameter = |Parameter { name, data_type, default }: &Parameter| json!({"name": **name, "type": schema::to_json(data_type), "default": default.as_ref().map(ToString::to_string)});
    let details = json!({
        "parameters": parameters.iter().map(parameter).collect::<Value>(),
        "returns": schema::to_json(returns),
        "is_table": is_table,
        "body": body.to_string(),
        "comment": comment,
        "deterministic": deterministic,
        "reads_data": reads_data,
    });
    with_definition(details, definition)
}

fn function_from_json(json: &Value, name: &QualifiedName) -> Option<FunctionKind> {
    if let Some(class) = text(&json["class"]) {
        return Some(FunctionKind::Class(JavaClass { class, returns: optional(&json["returns"], schema::from_json)? }));
    }
    let parameter = |json: &Value| {
        Some(Parameter {
            name: name_of(&json["name"])?,
            data_type: schema::from_json(&json["type"])?,
            default: optional(&json["default"], expr)?,
        })
    };
    let (body, definition) =
        parse_defined(json, "body", name, |text, span| parse_expr(text, span, Options::default()).ok())?;
    let function = SqlFunction {
        parameters: list(&json["parameters"], parameter)?,
        body,
        comment: text(&json["comment"]),
        deterministic: json["deterministic"].as_bool()?,
        reads_data: json["reads_data"].as_bool()?,
        definition,
    };
    Some(match (schema::from_json(&json["returns"])?, json["is_table"].as_bool()?) {
        (DataType::Struct(returns), true) => FunctionKind::Table { function, returns },
        (returns, _) => FunctionKind::Scalar { function, returns },
    })
}

/// Only the settings that can change what SQL means are kept. Others may be secrets.
fn with_definition(
    mut json: Value,
    Definition { database, settings, temporary_names: _, source: _ }: &Definition,
) -> Value {
    let matters = |key: &str| {
        key.starts_with("spark.sql.") && !key.starts_with("spark.sql.catalog") || key.starts_with("firesteel.")
    };
    json["current_database"] = (**database).into();
    json["settings"] = settings.iter().filter(|(key, _)| matters(key)).collect();
    json
}

/// Parses the SQL under `key`, so that errors in it can show it.
fn parse_defined<T>(
    json: &Value,
    key: &str,
    name: &QualifiedName,
    parse: impl Fn(&str, Span) -> Option<T>,
) -> Option<(T, Definition)> {
    let (source, mut settings) = (Source::new(format!("<{name}>"), json[key].as_str()?), Settings::default());
    map(&json["settings"])?.into_iter().for_each(|(key, value)| settings.set(key, value));
    let tree = parse(source.text(), source.span(0..source.text().len()))?;
    Some((
        tree,
        Definition {
            database: name_of(&json["current_database"])?,
            settings,
            temporary_names: Default::default(),
            source: Some(source),
        },
    ))
}

fn names<'a>(names: impl IntoIterator<Item = &'a Arc<str>>) -> Value {
    names.into_iter().map(|name| &**name).collect()
}

fn name_of(json: &Value) -> Option<Arc<str>> {
    json.as_str().map(Arc::from)
}

fn text(json: &Value) -> Option<String> {
    json.as_str().map(str::to_owned)
}

fn expr(json: &Value) -> Option<ast::Expr> {
    parse_expr(json.as_str()?, Span::NONE, Options::default()).ok()
}

fn map(json: &Value) -> Option<BTreeMap<String, String>> {
    serde_json::from_value(json.clone()).ok()
}

fn list<T>(json: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    json.as_array()?.iter().map(item).collect()
}

/// `None` if there is something and it is damaged.
fn optional<T>(json: &Value, decode: impl Fn(&Value) -> Option<T>) -> Option<Option<T>> {
    if json.is_null() { Some(None) } else { decode(json).map(Some) }
}
