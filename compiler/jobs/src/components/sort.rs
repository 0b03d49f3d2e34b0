//! Sorting, and the first rows of an order.

use firesteel_diagnostic::Result;
use firesteel_types::DataType;

use crate::kind::{Form, Kind, Property, property};
use crate::sql;
use crate::step::{Flow, MAIN, Step};

const CRITERIA: Property = property(
    "criteria",
    "CRITERIA",
    Form::Rows(&[
        property("column", "COLNAME", Form::Word, "The column."),
        property(
            "sort",
            "SORT",
            Form::Word,
            "`num`, `alpha` (by its text) or `date`. The default is the column's own order.",
        ),
        property("order", "ORDER", Form::Word, "`asc` (the default) or `desc`. Null is the least value."),
    ]),
    "What to sort by, most important first.",
);
const TOP: Property = property("top", "TOP", Form::Value, "How many rows to keep.");

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tTopBy", "tTop"], top, "Keeps the first rows of each partition, or of all rows. Ties are cut by the remaining columns, so alike on every run.")
        .with(&[TOP, property("partition_by", "PARTITION_KEY", Form::Words("KEY_ATTRIBUTE"), "The columns whose values form the partitions."), CRITERIA]),
    Kind::new(&["tSortRow"], sort, "Sorts. Rows that tie keep their order.").with(&[CRITERIA]).ignoring(&["EXTERNAL", "CREATEDIR"]),
];

fn criteria(step: &Step<'_, '_>, input: &Flow) -> Result<Vec<String>> {
    let key = |criterion: &firesteel_job_grammar::Node| {
        let column = input.column(criterion.require("column")?)?;
        let value = match (criterion.choice("sort", &["own", "num", "alpha", "date"])?, &column.data_type) {
            ("alpha", _) => column.format(&column.sql()),
            ("num", DataType::String) => format!("try_cast({} AS DOUBLE)", column.sql()),
            ("date", DataType::String) => {
                crate::schema::Column { data_type: DataType::Timestamp, ..column.clone() }.parse(&column.sql(), false)
            }
            _ => column.sql(),
        };
        Ok(format!("{value} {}", criterion.choice("order", &["asc", "desc"])?))
    };
    step.settings.require("criteria")?.items().iter().map(key).collect()
}

fn sort(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    let rows =
        step.view(&format!("SELECT * FROM {}{}", input.view, sql::clause("ORDER BY", &criteria(step, &input)?)))?;
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&input)?, rows.view))
}

fn top(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    let top = step
        .count("top")?
        .ok_or_else(|| step.settings.invalid("`top` must be a number of rows."))?
        .min(i32::MAX as u64);
    let partition = input.columns_named(step.settings.list_at("partition_by"))?;
    let mut order = criteria(step, &input)?;
    order.extend(
        input
            .columns
            .iter()
            .filter(|column| column.data_type.is_orderable())
            .map(|column| column.sql())
            .filter(|name| !partition.contains(name)),
    );
    let (order_by, view) = (sql::clause("ORDER BY", &[&partition[..], &order].concat()), &input.view);
    let rows = match partition.is_empty() {
        true => step.view(&format!("SELECT * FROM {view}{order_by} LIMIT {top}"))?,
        false => step.view(&format!(
            "SELECT * FROM {view} QUALIFY row_number() OVER (PARTITION BY {} ORDER BY {}) <= {top}{order_by}",
            sql::list(&partition),
            sql::list(if order.is_empty() { &partition } else { &order }),
        ))?,
    };
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&input)?, rows.view))
}
