//! Tables and views as the metastore holds them: Hive's own, and those that Spark describes in their parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_catalog::{Column, Definition, Files, QualifiedName, Relation, RelationKind, Table, View};
use firesteel_diagnostic::{Error, Result, Source, Span};
use firesteel_grammar::{Options, ast, parse_statement, parse_type};
use firesteel_text::schema;
use firesteel_types::{DataType, Field, Settings};

use crate::client::{Struct, Value};
use crate::ids::{column, serde, storage, table};

const PROVIDER: &str = "spark.sql.sources.provider";
const SCHEMA: &str = "spark.sql.sources.schema";
/// Some metastores cut a longer parameter short.
const MAX_PARAMETER_BYTES: usize = 4000;

/// Each of Hive's formats, with its SerDe, input format and output format.
const HIVE_FORMATS: [(&str, [&str; 3]); 6] = [
    (Files::HIVE_TEXT, [LAZY_SIMPLE, TEXT_INPUT, TEXT_OUTPUT]),
    ("json", ["org.apache.hive.hcatalog.data.JsonSerDe", TEXT_INPUT, TEXT_OUTPUT]),
    (
        "org.apache.hadoop.hive.serde2.opencsvserde",
        ["org.apache.hadoop.hive.serde2.OpenCSVSerde", TEXT_INPUT, TEXT_OUTPUT],
    ),
    (
        "parquet",
        [
            "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
        ],
    ),
    (
        "orc",
        [
            "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
            "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
        ],
    ),
    (
        "avro",
        [
            "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
        ],
    ),
];
const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const TEXT_INPUT: &str = "org.apache.hadoop.mapred.TextInputFormat";
const TEXT_OUTPUT: &str = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";
/// What Spark puts for a table that Hive cannot read.
const NOT_FOR_HIVE: [&str; 3] = [
    LAZY_SIMPLE,
    "org.apache.hadoop.mapred.SequenceFileInputFormat",
    "org.apache.hadoop.mapred.SequenceFileOutputFormat",
];

/// The parameters that say what a table is, rather than being its user's properties.
fn is_structural(key: &str) -> bool {
    ["EXTERNAL", "comment", "transient_lastDdlTime"].contains(&key)
        || key.starts_with("spark.sql.")
        || key.starts_with("view.")
}

/// Hive answers some queries from these, so a write must remove them.
pub(crate) fn is_statistic(key: &str) -> bool {
    ["COLUMN_STATS_ACCURATE", "numFiles", "numRows", "rawDataSize", "totalSize"].contains(&key)
        || key.starts_with("spark.sql.statistics.")
}

/// Without its partitions.
pub(crate) fn decode(stored: &Struct, name: QualifiedName) -> Result<Relation> {
    let (mut properties, descriptor) = (stored.map(table::PARAMETERS), stored.inner(table::STORAGE));
    let is_set = |key: &str, value: &str| properties.get(key).is_some_and(|own| own.eq_ignore_ascii_case(value));
    if is_set("transactional", "true") || is_set("table_type", "iceberg") || properties.contains_key("storage_handler")
    {
        return Err(Error::not_implemented(format_args!(
            "A transactional, Iceberg or storage handler table such as `{name}`"
        )));
    }
    let mut columns = descriptor
        .structs(storage::COLUMNS)
        .chain(stored.structs(table::PARTITION_KEYS))
        .map(decode_column)
        .collect::<Result<Vec<_>>>()?;
    let partition_names: Vec<_> =
        stored.structs(table::PARTITION_KEYS).filter_map(|key| key.text(column::NAME)).collect();
    // Spark's own schema keeps the case of names and the types that Hive lacks. Hive may have changed its own since.
    if let Some(noted) =
        noted_columns(&properties).filter(|noted| noted.len() == columns.len() || properties.contains_key(PROVIDER))
    {
        columns = noted;
    }
    let partition_columns = columns[columns.len().saturating_sub(partition_names.len())..]
        .iter()
        .map(|column| column.field.name.clone())
        .collect();
    let kind = if stored.text(table::KIND) == Some("VIRTUAL_VIEW") {
        RelationKind::View(decode_view(stored, &name, &columns)?)
    } else {
        let mut table = decode_storage(&descriptor, properties.get(PROVIDER));
        (table.files.partition_columns, table.managed) =
            (partition_columns, stored.text(table::KIND) == Some("MANAGED_TABLE") && !is_set("EXTERNAL", "true"));
        RelationKind::Table(table)
    };
    let (comment, is_bucketed) =
        (properties.get("comment").cloned(), properties.contains_key("spark.sql.sources.schema.numBuckets"));
    properties.retain(|key, _| !is_structural(key) && !is_statistic(key));
    let mut relation = Relation { comment, properties, ..Relation::new(name, columns, kind) };
    if let RelationKind::Table(table) = &mut relation.kind {
        let count = descriptor.int(storage::BUCKETS).and_then(|count| count.try_into().ok()).filter(|&count| count > 0);
        let columns = descriptor.texts(storage::BUCKET_COLUMNS).map(|name| ast::Ident {
            text: name.into(),
            quoted: false,
            span: Span::NONE,
        });
        table.buckets = count.or(is_bucketed.then_some(1)).map(|count| ast::Buckets {
            columns: columns.collect(),
            sorted_by: Vec::new(),
            count,
        });
    }
    Ok(relation)
}

fn decode_column(stored: &Struct) -> Result<Column> {
    let source = Source::new("<metastore>", stored.text(column::TYPE).unwrap_or_default());
    let written = parse_type(source.text(), source.span(0..source.text().len()))?;
    let data_type = firesteel_resolve::data_type(&written, &Settings::default())?;
    Ok(Column {
        field: Field::new(stored.text(column::NAME).unwrap_or_default(), data_type, true),
        declared: source.text().contains("char(").then_some(written),
        default: None,
        comment: stored.text(column::COMMENT).map(str::to_owned),
    })
}

fn noted_columns(parameters: &BTreeMap<String, String>) -> Option<Vec<Column>> {
    let parts = (0..).map_while(|part| parameters.get(&format!("{SCHEMA}.part.{part}")).map(String::as_str));
    let json: serde_json::Value =
        serde_json::from_str(&parameters.get(SCHEMA).cloned().unwrap_or_else(|| parts.collect())).ok()?;
    let column = |field: &serde_json::Value| {
        let note = |key: &str| field["metadata"][key].as_str();
        let declared =
            note("__CHAR_VARCHAR_TYPE_STRING").or(field["type"].as_str().filter(|name| name.contains("char(")));
        let declared = declared.and_then(|text| parse_type(text, Span::NONE).ok());
        let data_type = schema::from_json(&field["type"])
            .or_else(|| firesteel_resolve::data_type(declared.as_ref()?, &Settings::default()).ok())?;
        Some(Column {
            field: Field::new(field["name"].as_str()?, data_type.as_nullable(), true),
            declared,
            default: note("CURRENT_DEFAULT")
                .and_then(|text| firesteel_grammar::parse_expr(text, Span::NONE, Options::default()).ok()),
            comment: note("comment").map(str::to_owned),
        })
    };
    json["fields"].as_array()?.iter().map(column).collect()
}

fn decode_storage(descriptor: &Struct, provider: Option<&String>) -> Table {
    let info = descriptor.inner(storage::SERDE);
    let mut options: BTreeMap<_, _> =
        info.map(serde::PARAMETERS).into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
    let (own_path, location) = (options.remove("path"), descriptor.text(storage::LOCATION).unwrap_or_default());
    let (class, input) =
        (info.text(serde::CLASS).unwrap_or_default(), descriptor.text(storage::INPUT_FORMAT).unwrap_or_default());
    let provider = provider.filter(|provider| !provider.eq_ignore_ascii_case("hive"));
    let known = HIVE_FORMATS
        .iter()
        .find(|(_, [own, own_input, _])| own.rsplit('.').next() == class.rsplit('.').next() && *own_input == input);
    let unknown = if class == LAZY_SIMPLE { input } else { class };
    let format = provider.map(String::as_str).or(known.map(|&(format, _)| format)).unwrap_or(unknown);
    let path = own_path.filter(|_| provider.is_some()).unwrap_or_else(|| location.to_owned());
    options.retain(|key, _| provider.is_none() || key != "serialization.format");
    Table {
        is_hive: provider.is_none(),
        ..Table::external(Files { options, may_be_missing: true, ..Files::new(format, path) })
    }
}

fn decode_view(stored: &Struct, name: &QualifiedName, columns: &[Column]) -> Result<View> {
    let parameters = stored.map(table::PARAMETERS);
    let source = Source::new(
        format!("<{name}>"),
        stored.text(table::EXPANDED_TEXT).or(stored.text(table::ORIGINAL_TEXT)).unwrap_or_default(),
    );
    let statement =
        parse_statement(source.text(), source.span(0..source.text().len()), Options::default(), &Default::default())?;
    let ast::StatementKind::Query(query) = statement.kind else {
        return Err(Error::new("INVALID_VIEW_TEXT", format!("The text of the view `{name}` is not a query.")));
    };
    let output = |(at, column): (usize, &Column)| {
        parameters
            .get(&format!("view.query.out.col.{at}"))
            .map_or(column.field.name.clone(), |name| name.as_str().into())
    };
    let database = parameters
        .get("view.catalogAndNamespace.part.1")
        .map(|database| database.as_str().into())
        .or(name.database.clone());
    let mut settings = Settings::default();
    parameters
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix("view.sqlConfig.")?, value)))
        .for_each(|(key, value)| settings.set(key, value));
    Ok(View {
        query: Arc::new(query),
        query_columns: columns.iter().enumerate().map(output).collect(),
        binding: ast::SchemaBinding::Compensation,
        definition: Definition {
            database: database.unwrap_or_default(),
            settings,
            temporary_names: Default::default(),
            source: Some(source),
        },
    })
}

/// `old` gives all that the catalog does not know of, such as the owner.
pub(crate) fn encode(relation: &Relation, old: Struct) -> Result<Struct> {
    let mut parameters = relation.properties.clone();
    parameters.extend(relation.comment.clone().map(|comment| ("comment".into(), comment)));
    note_columns(&relation.columns, &mut parameters);
    let (stored, partitions) = relation.columns.split_at(relation.columns.len() - relation.partition_columns().len());
    let mut set = |key: &str, value: &str| drop(parameters.insert(key.into(), value.into()));
    let descriptor =
        old.inner(table::STORAGE).with(storage::COLUMNS, stored.iter().map(encode_column).collect::<Vec<_>>());
    let (record, descriptor) = match &relation.kind {
        RelationKind::View(View { query, query_columns, definition, .. }) => {
            set("view.query.out.numCols", &query_columns.len().to_string());
            query_columns.iter().enumerate().for_each(|(at, name)| set(&format!("view.query.out.col.{at}"), name));
            set("view.catalogAndNamespace.numParts", "2");
            set("view.catalogAndNamespace.part.0", firesteel_catalog::SESSION_CATALOG);
            set("view.catalogAndNamespace.part.1", &definition.database);
            set(&format!("view.sqlConfig.{}", Settings::ANSI), &definition.settings.ansi().to_string());
            let text = query.to_string();
            let record = old
                .with(table::KIND, "VIRTUAL_VIEW")
                .with(table::ORIGINAL_TEXT, &*text)
                .with(table::EXPANDED_TEXT, &*text);
            (record, descriptor.with(storage::SERDE, Struct::default()))
        }
        RelationKind::Table(Table { buckets: Some(_), .. }) | RelationKind::Plan { .. } => {
            return Err(Error::not_implemented("Storing a bucketed table in a metastore"));
        }
        RelationKind::Table(Table { files, managed, is_hive, .. }) => {
            let (location, mut options) = (to_uri(&files.path), files.options.clone());
            let is_for_hive = *is_hive || ["parquet", "orc"].contains(&files.format.as_str());
            let classes = HIVE_FORMATS
                .iter()
                .find(|(format, _)| *format == files.format && is_for_hive)
                .map(|&(_, classes)| classes);
            let unknown = || {
                Error::not_implemented(format_args!("Storing a table of the format {} in a metastore", files.format))
            };
            let [class, input, output] = classes.or((!is_hive).then_some(NOT_FOR_HIVE)).ok_or_else(unknown)?;
            if !is_hive {
                set(PROVIDER, &files.format);
                set("spark.sql.partitionProvider", "catalog");
                options.insert("path".into(), location.clone());
            }
            if !partitions.is_empty() {
                set(&format!("{SCHEMA}.numPartCols"), &partitions.len().to_string());
                partitions
                    .iter()
                    .enumerate()
                    .for_each(|(at, column)| set(&format!("{SCHEMA}.partCol.{at}"), &column.field.name));
            }
            if !managed {
                set("EXTERNAL", "TRUE");
            }
            let info = descriptor
                .inner(storage::SERDE)
                .with(serde::CLASS, class)
                .with(serde::PARAMETERS, with_hives_spelling(options));
            let descriptor = descriptor
                .with(storage::LOCATION, &*location)
                .with(storage::INPUT_FORMAT, input)
                .with(storage::OUTPUT_FORMAT, output);
            let kind = if *managed { "MANAGED_TABLE" } else { "EXTERNAL_TABLE" };
            (old.with(table::KIND, kind), descriptor.with(storage::SERDE, info).with(storage::BUCKETS, Value::Int(-1)))
        }
    };
    Ok(record
        .with(table::NAME, &*relation.name.name)
        .with_optional(table::DATABASE, relation.name.database.as_deref())
        .with(table::STORAGE, descriptor)
        .with(table::PARTITION_KEYS, partitions.iter().map(encode_column).collect::<Vec<_>>())
        .with(table::PARAMETERS, parameters))
}

/// The catalog keeps keys in lower case, but a SerDe minds their case. Hive 2 also misspells one.
fn with_hives_spelling(mut options: BTreeMap<String, String>) -> BTreeMap<String, String> {
    for key in ["separatorChar", "quoteChar", "escapeChar"] {
        options.remove(&key.to_lowercase()).into_iter().for_each(|value| drop(options.insert(key.into(), value)));
    }
    options.extend(options.get("collection.delim").map(|value| ("colelction.delim".into(), value.clone())));
    options
}

fn encode_column(Column { field, declared, comment, .. }: &Column) -> Struct {
    // Only Spark reads the types that Hive lacks, and it takes them from its own schema.
    let is_foreign = |part: &DataType| {
        matches!(part, DataType::TimestampNtz | DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_))
    };
    let hive_type = match declared {
        _ if field.data_type.contains(&is_foreign) => "binary".to_owned(),
        Some(declared) if !field.data_type.is_nested() => declared.to_string().to_lowercase(),
        _ => field.data_type.to_string(),
    };
    Struct::default()
        .with(column::NAME, &*field.name)
        .with(column::TYPE, &*hive_type)
        .with_optional(column::COMMENT, comment.as_deref())
}

fn note_columns(columns: &[Column], parameters: &mut BTreeMap<String, String>) {
    let mut json = schema::to_json(&DataType::Struct(columns.iter().map(|column| column.field.clone()).collect()));
    for (at, Column { declared, default, comment, .. }) in columns.iter().enumerate() {
        let notes = [
            ("__CHAR_VARCHAR_TYPE_STRING", declared.as_ref().map(|declared| declared.to_string().to_lowercase())),
            ("CURRENT_DEFAULT", default.as_ref().map(ToString::to_string)),
            ("comment", comment.clone()),
        ];
        json["fields"][at]["metadata"] = notes.into_iter().filter_map(|(key, text)| Some((key, text?))).collect();
    }
    let (text, mut parts) = (json.to_string(), 0);
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let part;
        (part, rest) = rest.split_at(rest.floor_char_boundary(MAX_PARAMETER_BYTES));
        parameters.insert(format!("{SCHEMA}.part.{parts}"), part.into());
        parts += 1;
    }
    parameters.insert(format!("{SCHEMA}.numParts"), parts.to_string());
}

/// Without a scheme, the metastore would take a path to be on its cluster's file system.
pub(crate) fn to_uri(location: &str) -> String {
    let local = std::path::absolute(location).ok().filter(|_| !location.contains(":/"));
    local
        .map_or_else(|| location.to_owned(), |path| format!("file:{}", path.display()))
        .trim_end_matches('/')
        .to_owned()
}
