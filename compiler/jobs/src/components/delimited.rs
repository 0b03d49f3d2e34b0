//! Delimited text, in files and in columns.

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::Node;
use firesteel_types::DataType;

use super::binding::Field;
use super::files::{ENCODING, MODE, read_files, write_folder};
use super::{DIE_ON_ERROR, PATH, REJECT, STORAGE};
use crate::job::Component;
use crate::kind::{Form, Kind, Property, property};
use crate::schema::{Column, find};
use crate::step::{Flow, Step};
use crate::talend::Parameters;
use crate::{TextFile, sql};

const SEPARATOR: Property = property(
    "separator",
    "FIELDSEPARATOR",
    Form::Value,
    "What stands between fields. The default is a comma, and in Talend's files a semicolon.",
)
.in_talend(";");
const ROW_SEPARATOR: Property =
    property("row_separator", "", Form::Value, "What ends a row. The default is a line break.");
const QUOTE: Property = property(
    "quote",
    "TEXT_ENCLOSURE",
    Form::Value,
    "What encloses a field; `\"` by default. Empty for nothing, as in Talend's files without CSV_OPTION.",
)
.when("CSV_OPTION");
const ESCAPE: Property = property(
    "escape",
    "ESCAPE_CHAR",
    Form::Value,
    "What stands before a quote inside a field. The default is another quote.",
)
.when("CSV_OPTION");
const HEADER: Property = property("header", "HEADER", Form::Value, "How many rows to pass over at the start.");
const FOOTER: Property = property("footer", "FOOTER", Form::Value, "How many rows to pass over at the end.");
const LIMIT: Property = property("limit", "LIMIT", Form::Value, "The most rows to read.");
const THOUSANDS: Property =
    property("thousands_separator", "THOUSANDS_SEPARATOR", Form::Value, "What groups a number's digits.")
        .when("ADVANCED_SEPARATOR");
const DECIMAL: Property = property("decimal_separator", "DECIMAL_SEPARATOR", Form::Value, "A number's decimal mark.")
    .when("ADVANCED_SEPARATOR");
const TRIM: Property = property("trim", "TRIMALL|TRIM", Form::Flag, "Takes spaces off both ends of each field.");
const CHECK_FIELDS: Property =
    property("check_fields", "CHECK_FIELDS_NUM", Form::Flag, "Whether a row with another number of fields is bad.");
const CHECK_DATES: Property = property(
    "check_dates",
    "CHECK_DATE",
    Form::Flag,
    "Whether day 32 is bad, rather than the first of the next month.",
);

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tFileInputDelimited"], read, "Reads delimited text, binding fields by position. Empty lines are passed over. Without a schema, or with a dynamic one, the header names the columns.")
        .source()
        .outputs(REJECT)
        .with(&[
            PATH, STORAGE, SEPARATOR, ROW_SEPARATOR, QUOTE, ESCAPE, HEADER, FOOTER, LIMIT, ENCODING, TRIM,
            property("trim_columns", "TRIMSELECT", Form::Words("TRIM"), "The columns to trim."),
            property("keep_empty", "", Form::Flag, "Reads an empty field of a string column as the empty string, not as null. It is so in Talend's files.").in_talend("true"),
            property("multiline", "USE_MULTILINE", Form::Flag, "Whether an enclosed field may hold line breaks."),
            THOUSANDS, DECIMAL, CHECK_DATES, DIE_ON_ERROR,
            Property { doc: "Whether a row with another number of fields is bad. The default is true, and in Talend's files false.", ..CHECK_FIELDS }.in_talend("false"),
        ])
        .ignoring(&["REMOVE_EMPTY_ROW", "USE_MIN_PARTITIONS", "SPLITTABLE", "SPLITRECORD"])
        .translating(input_from_talend),
    Kind::new(&["tFileInputFullRow"], read_lines, "Reads each line that is not empty as one column.")
        .source()
        .with(&[PATH, STORAGE, ROW_SEPARATOR, HEADER, FOOTER, LIMIT, ENCODING])
        .ignoring(&["REMOVE_EMPTY_ROW", "DIE_ON_ERROR"])
        .translating(layout_from_talend),
    Kind::new(&["tFileOutputDelimited"], write, "Writes delimited text: one file in a Standard job or under `merge`, and otherwise a folder of parts.")
        .with(&[
            PATH, STORAGE, SEPARATOR, ROW_SEPARATOR, QUOTE, ESCAPE, ENCODING, MODE,
            property("header", "INCLUDEHEADER", Form::Flag, "Writes the columns' names first."),
            property("merge", "MERGE_PATH", Form::Value, "One file to write in place of the folder.").when("MERGE_RESULT"),
            property("skip_empty", "DELETE_EMPTYFILE", Form::Flag, "Makes no file for no rows."),
            property("compression", "COMPRESSION", Form::Word, "The codec of a folder's parts.").when("COMPRESS"),
        ])
        .ignoring(&["CREATE", "OS_LINE_SEPARATOR_AS_ROW_SEPARATOR", "FLUSHONROW", "ROW_MODE", "REMOVE_FILE", "REPLACE_FILE"])
        .translating(output_from_talend),
    Kind::new(&["tExtractDelimitedFields"], extract, "Splits one column. The fields fill, in order, the schema's columns that the input lacks.")
        .outputs(REJECT)
        .with(&[
            property("field", "FIELD", Form::Word, "The column to split."),
            SEPARATOR, TRIM, THOUSANDS, DECIMAL, CHECK_FIELDS, CHECK_DATES, DIE_ON_ERROR.in_talend("false"),
            property("skip_null", "IGNORE_SOURCE_NULL", Form::Flag, "Drops the rows in which it is null."),
        ]),
];

fn layout_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    let row_end = if talend.is_on("CSV_OPTION") { "CSVROWSEPARATOR" } else { "ROWSEPARATOR" };
    let encoding = if talend.is_standard { ENCODING.in_talend("ISO-8859-15") } else { ENCODING };
    let is_stale = !talend.is_standard && !talend.is_on("CUSTOM_ENCODING");
    talend.translate([&Property { talend: row_end, ..ROW_SEPARATOR }, &encoding].into_iter(), component)?;
    if is_stale {
        component.put("encoding", Node::text("UTF-8", talend.element.span));
    }
    if !talend.is_on("CSV_OPTION") && component.word("type")? != Some("tFileInputFullRow") {
        component.put("quote", Node::text("", talend.element.span));
    }
    Ok(())
}

fn input_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    let dies = DIE_ON_ERROR.in_talend(if talend.is_standard { "false" } else { "true" });
    if talend.is_standard && talend.is_on("CSV_OPTION") {
        component.put("multiline", Node::text("true", talend.element.span));
    }
    talend.translate([&dies].into_iter(), component).and_then(|()| layout_from_talend(talend, component))
}

fn output_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    if talend.is_standard {
        if talend.is_on("COMPRESS") {
            return Err(talend.refusal("COMPRESS", "a Standard tFileOutputDelimited"));
        }
        let must_be_new = talend.is_on("FILE_EXIST_EXCEPTION");
        let mode = if talend.is_on("APPEND") {
            "append"
        } else if must_be_new {
            "create"
        } else {
            "overwrite"
        };
        component.put("mode", Node::text(mode, talend.element.span));
    }
    layout_from_talend(talend, component)
}

/// The options of the CSV format that say how rows and fields are laid out.
fn layout(step: &Step<'_, '_>) -> Result<Vec<(&'static str, String)>> {
    let mut options = Vec::new();
    for (key, option) in
        [("separator", "sep"), ("quote", "quote"), ("encoding", "encoding"), ("row_separator", "lineSep")]
    {
        options.extend(
            step.value(key)?
                .filter(|value| option != "lineSep" || !matches!(value.as_str(), "\n" | "\r\n"))
                .map(|value| (option, value.replace('\\', "\\\\"))),
        );
    }
    options.extend(
        step.value("escape")?
            .or(step.value("quote")?)
            .or(Some("\"".into()))
            .filter(|escape| !escape.is_empty())
            .map(|escape| ("escape", escape)),
    );
    Ok(options)
}

/// Leaves out the footer and what is past the limit.
fn bounded(step: &mut Step<'_, '_>, mut rows: Flow) -> Result<Flow> {
    if let Some(footer) = step.count("footer")?.filter(|&footer| footer > 0) {
        let (numbered, row) = (sql::numbered(&rows.view), sql::ROW);
        rows = step.view(&format!(
            "SELECT {} FROM {numbered} QUALIFY row_number() OVER (ORDER BY {row} DESC) > {footer} ORDER BY {row}",
            rows.names()
        ))?;
    }
    match step.count("limit")? {
        Some(limit) => step.view(&format!("SELECT * FROM {} LIMIT {}", rows.view, limit.min(i32::MAX as u64))),
        None => Ok(rows),
    }
}

fn read(step: &mut Step<'_, '_>) -> Result<()> {
    let (mut options, header, trims) = (layout(step)?, step.count("header")?.unwrap_or(0), step.flag("trim")?);
    options.extend(
        [
            ("multiLine", step.flag("multiline")?),
            ("ignoreLeadingWhiteSpace", trims),
            ("ignoreTrailingWhiteSpace", trims),
        ]
        .map(|(key, on)| (key, on.to_string())),
    );
    let columns = step.schema.as_ref().filter(|schema| !schema.is_dynamic).map(|schema| schema.columns.clone());
    let is_plain = |column: &Column| column.pattern.is_none() && column.default.is_none() && column.nullable;
    let counts_fields = step.settings.flag("check_fields", true)?;
    // The CSV format reads values straight into their types, but it can only stop at a bad one.
    let stops = step.settings.flag("die_on_error", true)? && !step.is_read("reject");
    let is_direct = stops
        && counts_fields
        && step.settings.list_at("trim_columns").is_empty()
        && ["footer", "thousands_separator", "decimal_separator"].iter().all(|key| step.settings.get(key).is_none());
    let Some(columns) = columns.clone().filter(|columns| !is_direct || !columns.iter().all(is_plain)) else {
        options.extend([("header", (header > 0).to_string()), ("checkFields", counts_fields.to_string())]);
        options.extend((header > 1).then(|| ("skipRows", (header - 1).to_string())));
        let rows = read_files(step, "csv", columns.as_deref(), &options)?;
        let rows = bounded(step, rows)?;
        let is_text =
            |column: &Column| column.data_type == DataType::String && step.flag("keep_empty").unwrap_or(false);
        let value = |column: &Column| {
            if is_text(column) { format!("coalesce({0}, '') AS {0}", column.sql()) } else { column.sql() }
        };
        let rows = step.view(&format!("SELECT {} FROM {}", sql::list(rows.columns.iter().map(value)), rows.view))?;
        return step.give_bound(rows);
    };
    let texts = (0..columns.len()).map(|position| format!("c{position}")).chain(["_corrupt_record".into()]);
    let texts: Vec<_> =
        texts.map(|name| Column::from(&firesteel_types::Field::new(name, DataType::String, true))).collect();
    options.push(("skipRows", header.to_string()));
    let rows = read_files(step, "csv", Some(&texts), &options)?;
    let rows = bounded(step, rows)?;
    let trimmed =
        Flow { columns: columns.clone(), ..rows.clone() }.columns_named(step.settings.list_at("trim_columns"))?;
    let field = |(position, column): (usize, &Column)| {
        let text = if step.flag("keep_empty")? { format!("coalesce(c{position}, '')") } else { format!("c{position}") };
        step.parsed(column, &if trimmed.contains(&column.sql()) { format!("trim({text})") } else { text })
    };
    let fields = columns.iter().enumerate().map(field).collect::<Result<Vec<_>>>()?;
    let miscount = format!(
        "concat({}, _corrupt_record)",
        sql::string(&format!("This row does not have {} fields: ", columns.len()))
    );
    // Reading on past bad rows, the CSV format puts U+FFFD for bytes that are not UTF-8.
    let text = format!("concat_ws(' ', {})", sql::list((0..columns.len()).map(|position| format!("c{position}"))));
    let garbled = format!(
        "if(contains({text}, '\u{fffd}'), concat('This row is not UTF-8 text, so set `encoding`: ', {text}), NULL)"
    );
    let problems = [counts_fields.then_some(miscount), step.settings.get("encoding").is_none().then_some(garbled)];
    step.give_checked(&rows.view, &fields, problems.into_iter().flatten().collect())
}

/// The CSV format's advice names options of SQL, which a component does not have. Rows are read only when a later
/// component of the `subjob` asks for them, so the error is also moved to the reader, if there is just one.
pub(crate) fn in_job_terms<'a>(error: Error, subjob: impl Iterator<Item = &'a Component>) -> Error {
    let help = match error.class().split('.').next() {
        _ if !error.help().is_some_and(|help| help.contains("option")) => return error,
        Some("MALFORMED_RECORD_IN_PARSING") => {
            "Check `separator`, `header`, `quote`, `multiline`, `trim`, `encoding` and the schema's patterns. \
             To set bad rows aside, link the `reject` output."
        }
        Some("FAILED_READ_FILE") => "Fields are read by position, so the schema must be in the header's order.",
        _ => return error,
    };
    let reads_text = |component: &&Component| {
        ["tFileInputDelimited", "tFileInputJSON", "tHiveInput"].iter().any(|kind| component.is(kind))
    };
    match &subjob.filter(reads_text).collect::<Vec<_>>()[..] {
        readers if !readers.iter().all(|reader| reader.is("tFileInputDelimited")) => error,
        [] => error,
        [reader] => error.with_help(help).at(reader.span),
        _ => error.with_help(help),
    }
}

fn read_lines(step: &mut Step<'_, '_>) -> Result<()> {
    let mut options = layout(step)?;
    options.extend([
        ("sep", "\u{1f}\u{0}\u{1f}".into()),
        ("quote", String::new()),
        ("skipRows", step.count("header")?.unwrap_or(0).to_string()),
    ]);
    let line = Column::from(&firesteel_types::Field::new("line", DataType::String, true));
    let rows = read_files(step, "csv", Some(&[line]), &options)?;
    let rows = bounded(step, rows)?;
    step.give_bound(rows)
}

fn write(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.written_input()?;
    let texts: Vec<_> =
        input.columns.iter().map(|column| (column.name.clone(), column.format(&column.sql()))).collect();
    if !step.is_standard() && step.settings.get("merge").is_none() {
        let mut options = layout(step)?;
        options.push(("header", step.flag("header")?.to_string()));
        options.extend([
            ("ignoreLeadingWhiteSpace", "false".into()),
            ("ignoreTrailingWhiteSpace", "false".into()),
            ("emptyValue", String::new()),
        ]);
        let rows = step.view(&format!(
            "SELECT {} FROM {}",
            sql::list(texts.iter().map(|(name, text)| format!("{text} AS {}", sql::name(name)))),
            input.view
        ))?;
        return write_folder(step, "csv", rows, options);
    }
    let (separator, row_end, quote) =
        (step.value_or("separator", ",")?, step.value_or("row_separator", "\n")?, step.value_or("quote", "\"")?);
    let escaped = format!("{}{quote}", step.value_or("escape", &quote)?);
    let enclosed = |text: &str| match quote.as_str() {
        "" => format!("coalesce({text}, '')"),
        _ => format!(
            "coalesce(concat({0}, replace({text}, {0}, {1}), {0}), '')",
            sql::string(&quote),
            sql::string(&escaped)
        ),
    };
    let line = format!(
        "concat(concat_ws({}, {}), {})",
        sql::string(&separator),
        sql::list(texts.iter().map(|(_, text)| enclosed(text))),
        sql::string(&row_end)
    );
    let names = texts.iter().map(|(name, _)| {
        if quote.is_empty() { name.clone() } else { format!("{quote}{}{quote}", name.replace(&quote, &escaped)) }
    });
    let header = if step.flag("header")? { sql::joined(names, &separator) + &row_end } else { String::new() };
    let path = step.location(if step.settings.get("merge").is_some() { "merge" } else { "path" })?;
    let file = TextFile { path, header, skips_empty: step.flag("skip_empty")?, ..super::files::text_file(step)? };
    let lines = step.query(&format!("SELECT {line} AS line FROM {}", input.view))?;
    step.platform().write_text(step.name(), &file, lines, &step.visit.settings)
}

fn extract(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, columns) = (step.input(), step.declared()?);
    let (source, separator) = (input.column(step.settings.require("field")?)?, step.value_or("separator", ",")?);
    if separator.is_empty() {
        return Err(Error::new("INVALID_JOB", "The separator is empty."));
    }
    let (mut fields, mut count) = (Vec::new(), 0);
    for column in &columns {
        if find(&input.columns, &column.name).is_some() {
            fields.push(Field::sound(column, step.carried(&input.columns, column)?));
        } else {
            let text = format!("get(`#fields`, {count})");
            fields.push(step.parsed(column, &if step.flag("trim")? { format!("trim({text})") } else { text })?);
            count += 1;
        }
    }
    let kept = if step.flag("skip_null")? { format!(" WHERE {} IS NOT NULL", source.sql()) } else { String::new() };
    let from = format!(
        "(SELECT *, split({}, {}, -1) AS `#fields` FROM {}{kept})",
        source.sql(),
        sql::literal_pattern(&separator),
        input.view
    );
    let miscount = format!("if(size(`#fields`) != {count}, 'This row does not have {count} fields.', NULL)");
    step.give_checked(&from, &fields, step.flag("check_fields")?.then_some(miscount).into_iter().collect())
}
