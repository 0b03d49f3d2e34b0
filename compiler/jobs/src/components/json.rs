//! JSON, in files and in columns.

use firesteel_diagnostic::Result;
use firesteel_job_grammar::Node;

use super::binding::Field;
use super::files::{self, ENCODING, MODE, read_files, text_file};
use super::{DIE_ON_ERROR, PATH, REJECT, STORAGE};
use crate::kind::{Form, Kind, Property, property};
use crate::schema::{Column, find};
use crate::step::Step;
use crate::talend::Parameters;
use crate::{TextFile, sql};

const LOOP: Property =
    property("loop", "JSON_LOOP_QUERY", Form::Value, "The JSON path whose matches become rows, such as `$.orders[*]`.");
const MAPPING: Property = property(
    "mapping",
    "MAPPING_JSONPATH|MAPPING_4_JSONPATH",
    Form::Rows(&[
        property("column", "SCHEMA_COLUMN", Form::Word, "The column."),
        property("query", "QUERY", Form::Value, "Its path within a match. The default is its name."),
    ]),
    "Where each column's value is.",
);

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tFileInputJSON"], read, "Reads one document from each file under `loop`, and otherwise an object from each line.")
        .source()
        .outputs(REJECT)
        .with(&[PATH, STORAGE, LOOP, MAPPING, ENCODING, DIE_ON_ERROR.in_talend("false")])
        .ignoring(&["USE_LOOP_AS_ROOT", "CUSTOM_ENCODING"])
        .translating(from_talend),
    Kind::new(&["tExtractJSONFields"], extract, "Gives a row for each match of `loop` in a column. Columns without a query that the input has are carried over.")
        .outputs(REJECT)
        .with(&[property("field", "JSONFIELD", Form::Word, "The column that holds JSON."), LOOP, MAPPING, DIE_ON_ERROR.in_talend("false")])
        .ignoring(&["USE_LOOP_AS_ROOT"])
        .translating(from_talend),
    Kind::new(&["tFileOutputJSON"], write, "In a Standard job, writes one file with an array of objects. Otherwise writes a folder of JSON Lines.")
        .with(&[
            PATH, STORAGE, MODE.in_talend("overwrite"), ENCODING,
            property("array", "GENERATE_JSON_ARRAY", Form::Flag, "Writes the bare array."),
            property("block", "DATABLOCKNAME", Form::Value, "The key that the array stands under. The default is `data`."),
        ])
        .ignoring(&["CREATE"]),
];

fn from_talend(talend: &Parameters<'_>, _: &mut Node) -> Result<()> {
    talend.allow("READ_BY", &["JSONPATH"])
}

fn read(step: &mut Step<'_, '_>) -> Result<()> {
    let encoding = [("encoding", step.value_or("encoding", "UTF-8")?)];
    if step.settings.get("loop").is_none() {
        let columns = step.schema.as_ref().filter(|schema| !schema.is_dynamic).map(|schema| schema.columns.clone());
        let rows = read_files(step, "json", columns.as_deref(), &encoding)?;
        return step.give_bound(rows);
    }
    let text = Column::from(&firesteel_types::Field::new("value", firesteel_types::DataType::String, true));
    let documents = read_files(step, "text", Some(&[text]), &[encoding[0].clone(), ("wholetext", "true".into())])?;
    matches(step, &documents.view, "value", &[])
}

fn extract(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    matches(step, &input.view, &input.column(step.settings.require("field")?)?.sql(), &input.columns)
}

/// A path as `get_json_object` takes it, which has no filters, slices or searches.
fn json_path(written: &str, place: &Node) -> Result<String> {
    if written.contains("..") || written.contains(['?', ':', ',', '(']) {
        return Err(
            firesteel_diagnostic::Error::not_implemented("A JSON path with a filter, slice or search").at(place.span)
        );
    }
    let path = written.trim_start_matches(['$', '@']);
    Ok(sql::string(&format!("${}{path}", if path.is_empty() || path.starts_with(['.', '[']) { "" } else { "." })))
}

/// A row for each match of the loop in `document`, a column of `view`.
fn matches(step: &mut Step<'_, '_>, view: &str, document: &str, carried: &[Column]) -> Result<()> {
    let written = step.value_or("loop", "$")?;
    let found = format!(
        "get_json_object({document}, {})",
        json_path(written.trim_end_matches("[*]"), step.settings.get("loop").unwrap_or(step.settings))?
    );
    let is_broken = format!("{document} IS NOT NULL AND get_json_object({document}, '$') IS NULL");
    let items = format!(
        "CASE WHEN {is_broken} THEN array(NULL) WHEN startswith({found}, '[') THEN from_json({found}, 'array<string>') WHEN {found} IS NOT NULL THEN array({found}) END"
    );
    let mut fields = Vec::new();
    for column in &step.declared()? {
        let mapped = step
            .settings
            .list_at("mapping")
            .iter()
            .find(|entry| entry.word("column").ok().flatten() == Some(&column.name));
        let path = match mapped.and_then(|entry| entry.get("query")) {
            Some(query) => json_path(&step.visit.value(query)?, query)?,
            None if find(carried, &column.name).is_some() => {
                fields.push(Field::sound(column, step.carried(carried, column)?));
                continue;
            }
            None => sql::string(&format!("$['{}']", column.name)),
        };
        fields.push(step.parsed(
            column,
            &if path == "'$'" { "`#match`".into() } else { format!("get_json_object(`#match`, {path})") },
        )?);
    }
    let from = format!("(SELECT *, {is_broken} AS `#broken`, explode({items}) AS `#match` FROM {view})");
    step.give_checked(&from, &fields, vec!["if(`#broken`, 'This is not JSON.', NULL)".into()])
}

fn write(step: &mut Step<'_, '_>) -> Result<()> {
    if !step.is_standard() {
        return files::write(step, "json");
    }
    let input = step.passing_input()?;
    let entry = |column: &Column| {
        format!(
            "{}, {}",
            sql::string(&column.name),
            if column.pattern.is_some() { column.format(&column.sql()) } else { column.sql() }
        )
    };
    let object = format!(
        "to_json(named_struct({}), map('ignoreNullFields', 'false'))",
        sql::list(input.columns.iter().map(entry))
    );
    let (header, footer) = match step.flag("array")? {
        true => ("[".into(), "]"),
        false => (format!("{{{}:[", serde_json::json!(step.value_or("block", "data")?)), "]}"),
    };
    let file = TextFile {
        path: step.location("path")?,
        header,
        separator: ",".into(),
        footer: footer.into(),
        ..text_file(step)?
    };
    let objects = step.query(&format!("SELECT {object} AS line FROM {}", input.view))?;
    step.platform().write_text(step.name(), &file, objects, &step.visit.settings)
}
