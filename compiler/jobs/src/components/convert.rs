//! tConvertType.

use firesteel_diagnostic::Result;
use firesteel_types::DataType;

use super::binding::{Field, stored};
use super::{DIE_ON_ERROR, REJECT};
use crate::kind::{Form, Kind, property};
use crate::schema::{Column, find};
use crate::sql;
use crate::step::Step;

pub(super) const KINDS: &[Kind] = &[Kind::new(
    &["tConvertType"],
    convert,
    "Converts columns to the schema's types, by name. A date's pattern is that of the side which is a date.",
)
.outputs(REJECT)
.with(&[
    property(
        "columns",
        "MANUALTABLE",
        Form::Rows(&[
            property("column", "INPUT_COLUMN", Form::Word, "Of the input."),
            property("output", "OUTPUT_COLUMN", Form::Word, "Of the schema."),
        ]),
        "Columns that change their names too.",
    ),
    property(
        "empty_to_null",
        "EMPTYTONULL",
        Form::Flag,
        "Makes empty text null. Otherwise it is bad, unless it stays text.",
    ),
    DIE_ON_ERROR.in_talend("false"),
])
.ignoring(&["AUTOCAST"])];

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, mut fields) = (step.input(), Vec::new());
    for column in &step.declared()? {
        let renamed = step
            .settings
            .list_at("columns")
            .iter()
            .find(|entry| entry.word("output").ok().flatten() == Some(&column.name));
        let from = renamed
            .map(|entry| input.column(entry.require("column")?))
            .transpose()?
            .or_else(|| find(&input.columns, &column.name));
        fields.push(match from {
            Some(from) => converted(step, from, column)?,
            None => Field::sound(column, step.default_of(column)?),
        });
    }
    step.give_checked(&input.view, &fields, Vec::new())
}

fn converted(step: &Step<'_, '_>, from: &Column, to: &Column) -> Result<Field> {
    let is_text = from.data_type == DataType::String;
    let given = if is_text && step.flag("empty_to_null")? { format!("nullif({}, '')", from.sql()) } else { from.sql() };
    let value = match (&from.data_type, &to.data_type) {
        (DataType::String, _) => to.parse(&given, false),
        (DataType::Timestamp, DataType::Long) => format!("unix_millis({given})"),
        (DataType::Long, DataType::Timestamp) => format!("timestamp_millis({given})"),
        (a, b) if (a.is_numeric() || *a == DataType::Boolean) && (b.is_numeric() || *b == DataType::Boolean) => {
            sql::cast(&given, b)
        }
        _ => stored(&given, from, &Column { pattern: from.pattern.clone().or(to.pattern.clone()), ..to.clone() })?,
    };
    let message = format!(
        "concat({}, string({given}), {})",
        sql::string(&format!("The column `{}` holds \"", from.name)),
        sql::string(&format!("\", which is no {}.", to.data_type.sql()))
    );
    Ok(Field { name: to.sql(), problem: Some(format!("if({value} IS NULL, {message}, NULL)")), value })
}
