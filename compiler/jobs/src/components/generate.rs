//! Rows that the job itself holds, and rows that it prints.

use firesteel_diagnostic::Result;
use firesteel_job_grammar::{Node, NodeKind};

use crate::kind::{Form, Kind, property};
use crate::schema::Column;
use crate::sql;
use crate::step::{MAIN, Step};
use crate::talend::{Parameters, java};

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tFixedFlowInput"], fixed, "Gives rows that are written in the job.")
        .source()
        .with(&[
            property(
                "rows",
                "",
                Form::Tree,
                "The rows, each a list of values or a map from columns to them. A value is text or `!java`.",
            ),
            property("content", "INLINECONTENT", Form::Word, "The rows as delimited text.").when("USE_INLINECONTENT"),
            property(
                "separator",
                "FIELDSEPARATOR",
                Form::Value,
                "What stands between its fields. The default is a semicolon.",
            ),
            property("row_separator", "ROWSEPARATOR", Form::Value, "What ends its rows. The default is a line break."),
            property("repeat", "NB_ROWS", Form::Value, "How many times to give them. The default is once."),
        ])
        .ignoring(&["USE_SINGLEMODE"])
        .translating(fixed_from_talend),
    Kind::new(&["tRowGenerator"], generate, "Makes up rows. `--seed` makes them the same on every run.").source().with(
        &[
            property("count", "NB_ROWS", Form::Value, "How many. The default is 100."),
            property(
                "values",
                "VALUES",
                Form::Rows(&[
                    property("column", "SCHEMA_COLUMN", Form::Word, "The column."),
                    property(
                        "expression",
                        "ARRAY",
                        Form::Word,
                        "A Java expression, or several with commas between them to pick from at random.",
                    ),
                ]),
                "How each column is made.",
            ),
        ],
    ),
    Kind::new(
        &["tLogRow"],
        log,
        "Prints the rows in the `--format` asked for, with dates in their patterns, and passes them on.",
    )
    .with(&[property("output_mode", "", Form::Word, "For streaming jobs.")])
    .ignoring(&[
        "BASIC_MODE",
        "TABLE_PRINT",
        "VERTICAL",
        "PRINT_UNIQUE",
        "PRINT_LABEL",
        "PRINT_UNIQUE_LABEL",
        "PRINT_HEADER",
        "PRINT_UNIQUE_NAME",
        "PRINT_COLNAMES",
        "USE_FIXED_LENGTH",
        "PRINT_CONTENT_WITH_LOG4J",
    ]),
];

fn fixed_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    let span = talend.element.span;
    let is_written = |cell: &Node| cell.as_str().is_ok_and(|text| !text.trim().is_empty());
    let rows = if talend.is_on("USE_INTABLE") {
        let row = |row: &Vec<(&str, &Node)>| {
            Node::map(row.iter().filter(|(_, cell)| is_written(cell)).map(|(column, cell)| (*column, java(cell))), span)
        };
        talend.table("INTABLE").iter().map(row).collect()
    } else {
        let cells = talend.table("VALUES").into_iter().filter_map(|row| {
            Some((row.first()?.1.as_str().ok()?, java(row.get(1).filter(|(_, cell)| is_written(cell))?.1)))
        });
        vec![Node::map(cells, span)]
    };
    if !talend.is_on("USE_INLINECONTENT") {
        component.put("rows", Node::list(rows, span));
    }
    Ok(())
}

fn cell(step: &Step<'_, '_>, column: &Column, written: Option<&Node>) -> Result<String> {
    let value = match written {
        Some(code @ Node { kind: NodeKind::Java(_), .. }) => step.java().expr(code)?.assigned_to(column, code.span)?,
        Some(text) => {
            let field = step.parsed(column, &sql::string(&step.visit.value(text)?))?;
            let problem = field.problem.map(|problem| step.visit.evaluate(&problem, text.span)).transpose()?;
            problem
                .as_ref()
                .and_then(|problem| problem.as_str())
                .map_or(Ok(field.value), |problem| Err(text.invalid(problem)))?
        }
        None => step.default_of(column)?,
    };
    Ok(format!("{} AS {}", sql::cast(&value, &column.data_type), column.sql()))
}

fn fixed(step: &mut Step<'_, '_>) -> Result<()> {
    let (columns, mut rows) = (step.declared()?, step.settings.list_at("rows").to_vec());
    if let Some(content) = step.settings.get("content") {
        let (separator, text) = (step.value_or("separator", ";")?, content.as_str()?.replace("\r\n", "\n"));
        let row = |line: &str| {
            Node::list(
                line.split(&separator).take(columns.len()).map(|field| Node::text(field, content.span)),
                content.span,
            )
        };
        rows.extend(text.split(&step.value_or("row_separator", "\n")?).filter(|line| !line.is_empty()).map(row));
    }
    let mut selects = Vec::new();
    for row in &rows {
        let is_map = matches!(row.kind, NodeKind::Map(_));
        if is_map {
            row.allow_only(columns.iter().map(|column| column.name.as_str()))?;
        } else if row.items().len() > columns.len() {
            return Err(row.invalid(format!("This row has more than the schema's {} values.", columns.len())));
        }
        let cells = columns.iter().enumerate().map(|(position, column)| {
            cell(step, column, if is_map { row.get(&column.name) } else { row.items().get(position) })
        });
        selects.push(sql::list(cells.collect::<Result<Vec<_>>>()?));
    }
    let repeat = if selects.is_empty() { 0 } else { step.count("repeat")?.unwrap_or(1) };
    let text = match &selects[..] {
        [] => format!(
            "SELECT {} WHERE false",
            sql::list(columns.iter().map(|column| cell(step, column, None)).collect::<Result<Vec<_>>>()?)
        ),
        [only] => format!("SELECT {only} FROM range({repeat})"),
        _ => format!(
            "SELECT inline(array({})) FROM range({repeat})",
            sql::list(selects.iter().map(|row| format!("struct({row})")))
        ),
    };
    step.output(MAIN, &text)
}

fn generate(step: &mut Step<'_, '_>) -> Result<()> {
    let value = |column: &Column| {
        let entry = step
            .settings
            .list_at("values")
            .iter()
            .find(|entry| entry.word("column").ok().flatten() == Some(&column.name));
        let Some(code) = entry.and_then(|entry| entry.get("expression")) else { return cell(step, column, None) };
        let java = step.java();
        let choices =
            java.list(code)?.iter().map(|choice| choice.assigned_to(column, code.span)).collect::<Result<Vec<_>>>()?;
        Ok(match &choices[..] {
            [] => return cell(step, column, None),
            [only] => format!("{only} AS {}", column.sql()),
            _ => format!(
                "array({})[int({} * {})] AS {}",
                sql::list(&choices),
                java.random(),
                choices.len(),
                column.sql()
            ),
        })
    };
    let values = step.declared()?.iter().map(value).collect::<Result<Vec<_>>>()?;
    step.output(MAIN, &format!("SELECT {} FROM range({})", sql::list(values), step.count("count")?.unwrap_or(100)))
}

fn log(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.written_input()?;
    let shown = |column: &Column| match column.pattern.is_some() || column.is_unscaled {
        true => format!("{} AS {}", column.format(&column.sql()), column.sql()),
        false => column.sql(),
    };
    let rows = step.query(&format!("SELECT {} FROM {}", sql::list(input.columns.iter().map(shown)), input.view))?;
    step.platform().print(step.name(), rows, &step.visit.settings)
}
