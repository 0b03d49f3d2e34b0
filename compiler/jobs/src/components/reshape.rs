//! Components that compute each row's columns, or several rows, from one.

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_job_grammar::code::parse_statements;

use crate::kind::{Form, Kind, property};
use crate::schema::Column;
use crate::sql;
use crate::step::{MAIN, Step};

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tNormalize"], normalize, "Gives a row for each item of a column. A null or empty column gives one row.").with(&[
        property("column", "NORMALIZE_COLUMN", Form::Word, "The column to split."),
        property("separator", "ITEMSEPARATOR", Form::Value, "A regex. The default is a comma."),
        property("trim", "TRIM", Form::Flag, "Takes spaces off each item."),
        property("drop_trailing_empty", "DISCARD_TRAILING_EMPTY_STR", Form::Flag, "Leaves out the empty items at the end."),
        property("deduplicate", "DEDUPLICATE", Form::Flag, "Leaves out an item that the same row has already given."),
    ]),
    Kind::new(
        &["tJavaRow"],
        java_row,
        "Runs Java assignments and `if` statements for each row. As in Talend, where a Standard job's code does not assign a column, it keeps the value of the row before.",
    )
    .with(&[property("code", "CODE", Form::Word, "Statements over `input_row`, `output_row` and variables of their own.")]),
];

fn normalize(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    let column = input.column(step.settings.require("column")?)?.sql();
    let separator = step.value_or("separator", ",")?;
    let mut text = column.clone();
    if step.flag("drop_trailing_empty")? {
        text = format!("regexp_replace({text}, {}, '')", sql::string(&format!(r"(?:{separator})+\z")));
    }
    let mut items = format!("split({text}, {}, -1)", sql::string(&separator));
    if step.flag("trim")? {
        items = format!("transform({items}, item -> trim(item))");
    }
    if step.flag("deduplicate")? {
        items = format!("array_distinct({items})");
    }
    let values = input
        .columns
        .iter()
        .map(Column::sql)
        .map(|name| if name == column { format!("`#item` AS {name}") } else { name });
    let rows = step.view(&format!(
        "SELECT {} FROM {} LATERAL VIEW OUTER explode({items}) AS `#item`",
        sql::list(values),
        input.view
    ))?;
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&rows)?, rows.view))
}

fn java_row(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, columns, code) = (step.input(), step.declared()?, step.settings.require("code")?);
    let mut java =
        step.java().with_row("input_row", &input.columns).with_row(&step.component.inputs[0].label, &input.columns);
    let (outputs, mut assigned) =
        (columns.iter().map(|column| (format!("output_row.{}", column.name), column)).collect(), BTreeMap::new());
    java.follow(&parse_statements(code)?, &outputs, &mut assigned).map_err(|error| error.at(code.span))?;
    let (mut values, mut is_carried) = (Vec::new(), false);
    for column in &columns {
        let (name, unset) =
            (format!("output_row.{}", column.name), step.default_of(&Column { default: None, ..column.clone() })?);
        let value = match (java.value_of(&name), assigned.get(&name).map(String::as_str)) {
            (Some(value), Some("true")) => value.sql.clone(),
            (Some(value), Some(when)) if step.is_standard() => {
                is_carried = true;
                format!(
                    "coalesce((last(if({when}, struct({} AS value), NULL), true) OVER (ORDER BY {})).value, {unset})",
                    value.sql,
                    sql::ROW
                )
            }
            (Some(value), Some(when)) => format!("if({when}, {}, {unset})", value.sql),
            _ => unset,
        };
        values.push(format!("{value} AS {}", column.sql()));
    }
    let order = if is_carried { step.in_order(sql::ROW) } else { String::new() };
    step.output(MAIN, &format!("SELECT {} FROM {}{order}", sql::list(values), sql::numbered(&input.view)))
}
