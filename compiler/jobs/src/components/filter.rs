//! Choosing rows and columns.

use firesteel_diagnostic::Result;
use firesteel_job_grammar::{Node, NodeKind};
use firesteel_types::DataType;

use super::REJECT;
use crate::java::Java;
use crate::kind::{Form, Kind, property};
use crate::sql;
use crate::step::{Flow, MAIN, Step};

pub(super) const KINDS: &[Kind] = &[
    Kind::new(
        &["tFilterRow"],
        filter,
        "Keeps the rows that meet its conditions. The others go to `reject`, with an `errorMessage`.",
    )
    .outputs(REJECT)
    .with(&[
        property(
            "conditions",
            "CONDITIONS",
            Form::Rows(&[
                property(
                    "column",
                    "INPUT_COLUMN",
                    Form::Word,
                    "The column. Null fails every comparison but that with `null`.",
                ),
                property(
                    "function",
                    "FUNCTION",
                    Form::Word,
                    "A Java template over `$source`, `$operator` and `$target`.",
                ),
                property("operator", "OPERATOR", Form::Word, "`==` (the default), `!=`, `<`, `<=`, `>` or `>=`."),
                property("value", "RVALUE", Form::Word, "A Java expression."),
            ]),
            "Comparisons.",
        ),
        property("condition", "ADVANCED_COND", Form::Word, "A Java condition over `input_row`.").when("USE_ADVANCED"),
        property("combine", "LOGICAL_OP", Form::Word, "`&&` (the default) or `||`."),
    ]),
    Kind::new(&["tFilterColumns"], columns, "Keeps the schema's columns, by name."),
    Kind::new(&["tUniqRow"], unique, "Keeps the first row with each key. Later ones go to `duplicate`.")
        .outputs(&["duplicate"])
        .with(&[
            property(
                "keys",
                "UNIQUE_KEY",
                Form::Rows(&[
                    property("column", "SCHEMA_COLUMN", Form::Word, "The column."),
                    property("key", "KEY_ATTRIBUTE", Form::Flag, "Whether it is part of the key. The default is true."),
                    property(
                        "case_sensitive",
                        "CASE_SENSITIVE",
                        Form::Flag,
                        "Whether the case of text matters. As in Talend, the default is false.",
                    ),
                ]),
                "The key.",
            ),
            property(
                "once",
                "ONLY_ONCE_EACH_DUPLICATED_KEY",
                Form::Flag,
                "Sends only the first duplicate of each key.",
            ),
        ])
        .ignoring(&["IS_VIRTUAL_COMPONENT", "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL"]),
];

/// A comparison, and how a rejected row's message names it.
fn comparison(java: &Java<'_>, input: &Flow, condition: &Node) -> Result<(String, String)> {
    let (column, value) = (input.column(condition.require("column")?)?, condition.require("value")?);
    let operator = condition.choice("operator", &["==", "!=", "<", "<=", ">", ">="])?;
    let label = format!("{} {operator} {} failed", column.name, value.as_str()?.trim());
    let test = match condition.word("function")? {
        Some(template) => {
            let code = template
                .replace("$source", &format!("input_row.{}", column.name))
                .replace("$operator", operator)
                .replace("$target", value.as_str()?);
            java.condition(&Node { kind: NodeKind::Java(code), span: value.span })?
        }
        None => match java.expr(value)? {
            null if null.data_type == DataType::Null => {
                format!("{} IS {}NULL", column.sql(), if operator == "==" { "" } else { "NOT " })
            }
            other if other.data_type.is_numeric() != column.data_type.is_numeric() => {
                return Err(value.invalid(format!(
                    "This is {}, but `{}` is {}.",
                    other.data_type.sql(),
                    column.name,
                    column.data_type.sql()
                )));
            }
            other => format!("coalesce({} {operator} {}, false)", column.sql(), other.sql),
        },
    };
    Ok((test, label))
}

fn filter(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    let java =
        step.java().with_row("input_row", &input.columns).with_row(&step.component.inputs[0].label, &input.columns);
    let mut tests = step
        .settings
        .list_at("conditions")
        .iter()
        .map(|condition| comparison(&java, &input, condition))
        .collect::<Result<Vec<_>>>()?;
    if let Some(condition) = step.settings.get("condition") {
        tests.push((java.condition(condition)?, "advanced condition failed".into()));
    }
    let conditions = tests.iter().map(|(test, _)| test);
    let passes = if step.settings.choice("combine", &["&&", "||"])? == "&&" || tests.is_empty() {
        sql::all(conditions)
    } else {
        sql::any(conditions)
    };
    let reasons: String =
        tests.iter().map(|(test, label)| format!(", if({test}, NULL, {})", sql::string(label))).collect();
    let rows = step.view(&format!("SELECT *, {passes} AS `#passes` FROM {}", input.view))?;
    let view = step.fork(rows)?.view;
    step.output(
        "reject",
        &format!("SELECT {}, concat_ws('|'{reasons}) AS errorMessage FROM {view} WHERE NOT `#passes`", input.names()),
    )?;
    step.output(MAIN, &format!("SELECT {} FROM {view} WHERE `#passes`", step.selection(&input)?))
}

fn columns(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, span) = (step.input(), step.settings.require("schema")?.span);
    step.schema
        .iter()
        .flat_map(|schema| &schema.columns)
        .try_for_each(|column| input.column(&Node::text(&column.name, span)).map(drop))?;
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&input)?, input.view))
}

fn unique(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, mut keys, row) = (step.input(), Vec::new(), sql::ROW);
    for key in step.settings.require("keys")?.items() {
        let column = input.column(key.require("column")?)?;
        let ignores_case = column.data_type == DataType::String && !key.flag("case_sensitive", false)?;
        keys.extend(
            key.flag("key", true)?
                .then(|| if ignores_case { format!("lower({})", column.sql()) } else { column.sql() }),
        );
    }
    let number = if keys.is_empty() {
        "1".into()
    } else {
        format!("row_number() OVER (PARTITION BY {} ORDER BY {row})", sql::list(keys))
    };
    let rows = step.view(&format!("SELECT *, {number} AS `#copy` FROM {}", sql::numbered(&input.view)))?;
    let (view, columns, order) = (step.fork(rows)?.view, step.selection(&input)?, step.in_order(row));
    let is_sent = if step.flag("once")? { "= 2" } else { "> 1" };
    step.output("duplicate", &format!("SELECT {columns} FROM {view} WHERE `#copy` {is_sent}{order}"))?;
    step.output(MAIN, &format!("SELECT {columns} FROM {view} WHERE `#copy` = 1{order}"))
}
