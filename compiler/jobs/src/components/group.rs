//! Components that make one row of several.

use firesteel_diagnostic::Result;
use firesteel_job_grammar::Node;
use firesteel_types::DataType;

use crate::kind::{Form, Kind, property};
use crate::schema::{Column, find};
use crate::sql;
use crate::step::{Flow, MAIN, Step};

const FUNCTIONS: [&str; 12] = [
    "count",
    "sum",
    "min",
    "max",
    "avg",
    "first",
    "last",
    "list",
    "list_object",
    "std_dev",
    "distinct",
    "countDistinct",
];

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tAggregateRow"], aggregate, "Groups rows. In a Standard job the groups come in the order of their first rows.")
        .with(&[
            property(
                "group_by",
                "GROUPBYS",
                Form::Rows(&[property("output", "OUTPUT_COLUMN", Form::Word, "Its name in the output. The default is the same."), property("column", "INPUT_COLUMN", Form::Word, "The column.")]),
                "The key.",
            ),
            property(
                "operations",
                "OPERATIONS",
                Form::Rows(&[
                    property("output", "OUTPUT_COLUMN", Form::Word, "The result's name."),
                    property("function", "FUNCTION", Form::Word, "`count`, `sum`, `min`, `max`, `avg`, `first`, `last`, `list`, `list_object`, `std_dev`, or `distinct` for a count of different values."),
                    property("column", "INPUT_COLUMN", Form::Word, "The column."),
                    property("ignore_null", "IGNORE_NULL", Form::Flag, "Leaves nulls out of counts, lists, `first` and `last`."),
                ]),
                "What to compute for each group.",
            ),
            property("delimiter", "LIST_DELIMITER", Form::Value, "What stands between the values of a `list`. The default is a comma."),
        ])
        .ignoring(&["USE_FINANCIAL_PRECISION", "CHECK_TYPE_OVERFLOW", "CHECK_ULP"]),
    Kind::new(&["tDenormalize"], denormalize, "Joins the values of some columns, for the rows that agree in all others.").with(&[property(
        "columns",
        "DENORMALIZE_COLUMNS",
        Form::Rows(&[
            property("column", "INPUT_COLUMN", Form::Word, "The column."),
            property("delimiter", "DELIMITER", Form::Value, "What stands between its values. The default is a semicolon."),
            property("merge", "MERGE", Form::Flag, "Leaves out repeated values."),
        ]),
        "The columns to join.",
    )]),
];

/// An array of `value` for each row of the group, in their order.
fn in_row_order(value: &str) -> String {
    format!(
        "transform(array_sort(collect_list(struct({} AS place, {value} AS value))), entry -> entry.value)",
        sql::ROW
    )
}

fn operation(step: &Step<'_, '_>, input: &Flow, written: &Node) -> Result<String> {
    let column = input.column(written.require("column")?)?;
    let (value, row, skips_nulls) = (column.sql(), sql::ROW, written.flag("ignore_null", false)?);
    let filter = if skips_nulls { format!(" FILTER (WHERE {value} IS NOT NULL)") } else { String::new() };
    let values =
        |value: &str| if skips_nulls { format!("array_compact({})", in_row_order(value)) } else { in_row_order(value) };
    Ok(match written.choice("function", &FUNCTIONS)? {
        "count" => format!("count(*){filter}"),
        "first" => format!("min_by({value}, {row}){filter}"),
        "last" => format!("max_by({value}, {row}){filter}"),
        "list" => format!(
            "array_join({}, {}, 'null')",
            values(&column.format(&value)),
            sql::string(&step.value_or("delimiter", ",")?)
        ),
        "list_object" => values(&value),
        "std_dev" => format!("stddev_pop({value})"),
        "distinct" | "countDistinct" if skips_nulls || !step.is_standard() => format!("count(DISTINCT {value})"),
        "distinct" | "countDistinct" => format!("count(DISTINCT struct({value}))"),
        function => format!("{function}({value})"),
    })
}

/// No rows make no groups, even without a key.
fn grouped(step: &mut Step<'_, '_>, values: &[String], keys: &[String]) -> Result<()> {
    let (from, first_row) = (sql::numbered(&step.input().view), format!("min({})", sql::ROW));
    let grouping = if keys.is_empty() {
        " HAVING count(*) > 0".into()
    } else {
        sql::clause("GROUP BY", keys) + &step.in_order(&first_row)
    };
    let rows = step.view(&format!("SELECT {} FROM {from}{grouping}", sql::list(values)))?;
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&rows)?, rows.view))
}

fn aggregate(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, mut keys, mut values) = (step.input(), Vec::new(), Vec::new());
    for key in step.settings.list_at("group_by") {
        let column = input.column(key.require("column")?)?;
        values.push(format!("{} AS {}", column.sql(), sql::name(key.word("output")?.unwrap_or(&column.name))));
        keys.push(column.sql());
    }
    for written in step.settings.list_at("operations") {
        let (mut value, name) = (operation(step, &input, written)?, written.require("output")?.as_str()?);
        // Java drops the fraction of a mean that goes into a whole number.
        let declared = step.schema.as_ref().and_then(|schema| find(&schema.columns, name));
        if declared.is_some_and(|column| column.data_type.is_integral()) && value.starts_with("avg") {
            value = sql::cast(&value, &DataType::Long);
        }
        values.push(format!("{value} AS {}", sql::name(name)));
    }
    grouped(step, &values, &keys)
}

fn denormalize(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, mut joined) = (step.input(), Vec::new());
    for written in step.settings.require("columns")?.items() {
        let column = input.column(written.require("column")?)?;
        let mut values = in_row_order(&column.format(&column.sql()));
        if written.flag("merge", false)? {
            values = format!("array_distinct({values})");
        }
        let delimiter = written.get("delimiter").map_or(Ok(";".into()), |delimiter| step.visit.value(delimiter))?;
        joined.push((
            column.sql(),
            format!("array_join({values}, {}, 'null') AS {}", sql::string(&delimiter), column.sql()),
        ));
    }
    let joined_of = |name: &String| joined.iter().find(|(column, _)| column == name).map(|(_, value)| value.clone());
    let names: Vec<_> = input.columns.iter().map(Column::sql).collect();
    let values: Vec<_> = names.iter().map(|name| joined_of(name).unwrap_or_else(|| name.clone())).collect();
    grouped(step, &values, &names.into_iter().filter(|name| joined_of(name).is_none()).collect::<Vec<_>>())
}
