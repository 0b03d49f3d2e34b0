//! Combining flows side by side and end to end.

use firesteel_diagnostic::{Error, Result};

use super::REJECT;
use super::binding::stored;
use crate::kind::{Form, Kind, property};
use crate::schema::Column;
use crate::sql;
use crate::step::{MAIN, Step};

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tJoin"], join, "Finds for each row of the first input the last row of the second that has its key.")
        .inputs(2, 2)
        .outputs(REJECT)
        .with(&[
            property(
                "keys",
                "JOIN_KEY",
                Form::Rows(&[
                    property("column", "INPUT_COLUMN", Form::Word, "Of the first input."),
                    property("lookup", "LOOKUP_COLUMN", Form::Word, "Of the second."),
                ]),
                "The columns that must be equal.",
            ),
            property(
                "columns",
                "LOOKUP_COLS",
                Form::Rows(&[
                    property("column", "OUTPUT_COLUMN", Form::Word, "Its name in the output."),
                    property("lookup", "LOOKUP_COLUMN", Form::Word, "Its name in the second input."),
                ]),
                "The columns to take from the second input.",
            )
            .when("USE_LOOKUP_COLS"),
            property("inner", "USE_INNER_JOIN", Form::Flag, "Sends the rows that find none to `reject`."),
        ]),
    Kind::new(&["tUnite"], unite, "Puts its inputs end to end, matching columns by position.").inputs(1, usize::MAX),
    Kind::new(
        &["tReplicate"],
        |step| step.give(MAIN, step.input()),
        "Passes its rows on. Any output can feed several components, and is then computed once.",
    )
    .ignoring(&["CACHEOUTPUT", "COMPRESSRDD"]),
];

fn join(step: &mut Step<'_, '_>) -> Result<()> {
    let (main, lookup, row) = (step.input(), step.inputs[1].clone(), sql::ROW);
    let (mut keys, mut conditions, mut taken) = (Vec::new(), Vec::new(), Vec::new());
    for key in step.settings.require("keys")?.items() {
        let (own, other) = (main.column(key.require("column")?)?.sql(), lookup.column(key.require("lookup")?)?.sql());
        conditions.push(format!("main.{own} {} lookup.{other}", if step.is_standard() { "<=>" } else { "=" }));
        keys.push(other);
    }
    for column in step.settings.list_at("columns") {
        taken.push((column.require("column")?.as_str()?, lookup.column(column.require("lookup")?)?.sql()));
    }
    let own = main
        .columns
        .iter()
        .filter(|column| taken.iter().all(|(name, _)| !name.eq_ignore_ascii_case(&column.name)))
        .map(|column| format!("main.{}", column.sql()));
    let values =
        sql::list(own.chain(taken.iter().map(|(name, column)| format!("lookup.{column} AS {}", sql::name(name)))));
    let last = format!(
        "SELECT * FROM {} QUALIFY row_number() OVER ({} ORDER BY {row} DESC) = 1",
        sql::numbered(&lookup.view),
        sql::clause("PARTITION BY", &keys)
    );
    let from = format!("{} main LEFT JOIN ({last}) lookup ON {}", sql::numbered(&main.view), sql::all(conditions));
    let joined = step.view(&format!(
        "SELECT {values}, lookup.{row} IS NOT NULL AS `#found` FROM {from}{}",
        step.in_order(&format!("main.{row}"))
    ))?;
    let mut joined = step.fork(joined)?;
    joined.columns.pop();
    let is_kept = if step.flag("inner")? { "`#found`" } else { "true" };
    let columns = step.selection(&joined)?;
    step.output("reject", &format!("SELECT {columns} FROM {} WHERE NOT {is_kept}", joined.view))?;
    step.output(MAIN, &format!("SELECT {columns} FROM {} WHERE {is_kept}", joined.view))
}

fn unite(step: &mut Step<'_, '_>) -> Result<()> {
    let columns = step
        .schema
        .as_ref()
        .filter(|schema| !schema.is_dynamic)
        .map_or(&step.inputs[0].columns, |schema| &schema.columns);
    let mut selects = Vec::new();
    for (link, input) in step.component.inputs.iter().zip(&step.inputs) {
        if input.columns.len() != columns.len() {
            let message =
                format!("This input has {} columns, but the output has {}.", input.columns.len(), columns.len());
            return Err(Error::new("SCHEMA_MISMATCH", message).at(link.source.span));
        }
        let value = |(from, to): (&Column, &Column)| {
            Ok(format!(
                "{} AS {}",
                stored(&from.sql(), from, to).map_err(|error| error.at(link.source.span))?,
                to.sql()
            ))
        };
        selects.push(format!(
            "SELECT {} FROM {}",
            sql::list(input.columns.iter().zip(columns).map(value).collect::<Result<Vec<_>>>()?),
            input.view
        ));
    }
    step.output(MAIN, &sql::joined(selects, " UNION ALL "))
}
