//! Tables of the warehouse or of a metastore.

use firesteel_diagnostic::Result;
use firesteel_grammar::{Options, parse_statement};
use firesteel_job_grammar::Node;
use firesteel_types::Settings;

use super::files::{self, PARTITION_BY};
use super::query::{FUNCTIONS, JARS};
use super::{PATH, STORAGE};
use crate::kind::{Form, Kind, Property, property};
use crate::sql;
use crate::step::Step;
use crate::talend::Parameters;

const CONFIGURATION: Property = property(
    "configuration",
    "HIVE_STORAGE_CONFIGURATION",
    Form::Word,
    "The tHiveConfiguration to use. Without one, the tables are the warehouse's.",
);
const DATABASE: Property = property("database", "HIVE_DATABASE_NAME", Form::Value, "The database.");
const TABLE: Property = property("table", "HIVE_TABLE_NAME", Form::Value, "The table.");

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tHiveConfiguration"], |_| Ok(()), "Names a Hive Metastore. Without a host it stands for the warehouse.")
        .source()
        .with(&[property("host", "HOST", Form::Value, "Its host."), property("port", "PORT", Form::Value, "Its port. The default is 9083.")]),
    Kind::new(&["tHiveInput"], read, "Reads a table, a query or, given a `path`, ORC files.")
        .source()
        .with(&[CONFIGURATION, DATABASE, TABLE, property("query", "", Form::Value, "A query, which runs in the database."), JARS, FUNCTIONS, Property { talend: "", ..PATH }, STORAGE])
        .translating(input_from_talend),
    Kind::new(&["tHiveOutput"], write, "Saves a table or, given a `path`, ORC files.")
        .with(&[
            CONFIGURATION, DATABASE, TABLE,
            property("format", "TABLEFORMAT", Form::Word, "The format of a new table. The default is Parquet."),
            property("mode", "", Form::Word, "`create` (the default), `overwrite`, `append`, or `ignore`, which leaves a table that exists as it is."),
            PARTITION_BY, Property { talend: "", ..PATH }, STORAGE,
        ])
        .translating(output_from_talend),
];

fn input_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    if talend.is_standard {
        return Err(firesteel_diagnostic::Error::not_implemented("The Standard tHiveInput, which uses JDBC,"));
    }
    let chosen = match talend.text("INPUT_SOURCE") {
        "HIVE_HQL" => property("query", "SQL_QUERY|QUERY", Form::Value, ""),
        "ORC_FILE" => PATH,
        _ => TABLE,
    };
    talend.translate([&chosen].into_iter(), component)
}

fn output_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    let mode = talend.text("SAVEMODE").to_lowercase();
    component.put(
        "mode",
        Node::text(if matches!(mode.as_str(), "" | "errorifexists") { "create" } else { &mode }, talend.element.span),
    );
    let folder = Property { talend: "OUTPUT_FOLDER", ..PATH };
    talend.translate((talend.text("OUTPUT_SOURCE") == "ORC_FILE").then_some(&folder).into_iter(), component)
}

/// The user's settings, pointing at the component's metastore.
fn settings(step: &Step<'_, '_>) -> Result<Settings> {
    let mut settings = step.visit.settings.clone();
    let Some(name) = step.settings.get("configuration") else { return Ok(settings) };
    let mut configurations = step.visit.job.components.iter().filter(|component| component.is("tHiveConfiguration"));
    let found = configurations.find(|component| name.as_str().is_ok_and(|name| component.name == name));
    let configuration = &found.ok_or_else(|| name.invalid("There is no tHiveConfiguration of this name."))?.settings;
    if let Some(host) = configuration.get("host") {
        let port = configuration.get("port").map_or(Ok("9083".into()), |port| step.visit.value(port))?;
        settings.set("hive.metastore.uris", format!("thrift://{}:{port}", step.visit.value(host)?));
    }
    Ok(settings)
}

fn table_name(step: &Step<'_, '_>) -> Result<String> {
    Ok(sql::joined(
        step.value("database")?.into_iter().chain([step.required("table")?]).map(|part| sql::name(&part)),
        ".",
    ))
}

fn read(step: &mut Step<'_, '_>) -> Result<()> {
    if step.settings.get("path").is_some() {
        return files::read(step, "orc");
    }
    let (mut catalog, mut settings) = (step.visit.user_catalog.new_session(), settings(step)?);
    let mut apply = |text: String| {
        step.platform().apply(
            &parse_statement(&text, step.span(), Options::default(), &Default::default())?,
            &mut catalog,
            &mut settings,
        )
    };
    let rows = if step.settings.get("query").is_some() {
        step.value("database")?.map(|database| apply(format!("USE {}", sql::name(&database)))).transpose()?;
        step.user_query(&mut catalog, settings)?
    } else {
        let firesteel_resolve::Outcome::Query(query) = apply(format!("SELECT * FROM {}", table_name(step)?))? else {
            return Ok(());
        };
        step.view_of(query)
    };
    step.give_bound(rows)
}

fn write(step: &mut Step<'_, '_>) -> Result<()> {
    if step.settings.get("path").is_some() {
        return files::write(step, "orc");
    }
    let (input, table) = (step.passing_input()?, table_name(step)?);
    let format = step.settings.choice("format", &["parquet", "orc", "avro", "csv", "json"])?;
    let partition = input.columns_named(step.settings.list_at("partition_by"))?;
    let layout = format!(
        "{table} USING {format}{}",
        if partition.is_empty() { String::new() } else { format!(" PARTITIONED BY ({})", sql::list(partition)) }
    );
    let rows = format!("SELECT {} FROM {}", step.selection(&input)?, input.view);
    let empty_table = format!("CREATE TABLE IF NOT EXISTS {layout} AS {rows} WHERE false");
    let statements = match step.settings.choice("mode", &["create", "overwrite", "append", "ignore"])? {
        "create" => vec![format!("CREATE TABLE {layout} AS {rows}")],
        "ignore" => vec![format!("CREATE TABLE IF NOT EXISTS {layout} AS {rows}")],
        "overwrite" => vec![format!("CREATE OR REPLACE TABLE {layout} AS {rows}")],
        _ => vec![empty_table, format!("INSERT INTO {table} BY NAME {rows}")],
    };
    let mut settings = settings(step)?;
    for text in statements {
        let statement = parse_statement(&text, step.span(), Options::default(), &Default::default())?;
        step.platform().apply(&statement, &mut step.visit.catalog, &mut settings)?;
    }
    Ok(())
}
