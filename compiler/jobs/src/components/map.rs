//! tMap: lookups, variables, filters and several outputs.

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Element, Node};

use crate::java::{Java, Typed};
use crate::kind::{Form, Kind, Property, property};
use crate::schema::{Column, Schema};
use crate::sql;
use crate::step::{Flow, Step};
use crate::talend::{Parameters, column};

const COLUMNS_DOC: &str = "As the columns of a schema, each with a Java `expression`.";
const FILTER: Property = property("filter", "", Form::Word, "A Java condition that its rows must meet.");

pub(super) const KINDS: &[Kind] = &[Kind::new(&["tMap"], map, "Joins lookups to the first input and computes outputs. Expressions are Java, and read `label.column` and `Var.name`.")
    .inputs(1, Visited::MAX_INPUTS)
    .with(&[
        FILTER,
        property(
            "lookups",
            "",
            Form::Rows(&[
                property("name", "", Form::Word, "The input's label."),
                property("keys", "", Form::Tree, "For each key column, the Java expression that it must equal. In Standard jobs null equals null."),
                property("join", "", Form::Word, "`left` (the default) or `inner`."),
                property("match", "", Form::Word, "`unique` (the default: the last row with the key), `first` or `all`."),
                FILTER,
            ]),
            "The other inputs, in the order in which they are joined.",
        ),
        property("variables", "", Form::Tree, COLUMNS_DOC),
        property(
            "outputs",
            "",
            Form::Rows(&[
                property("name", "", Form::Word, "What links call it, as in `map.name`. Tables of one name feed one output."),
                property("columns", "", Form::Tree, COLUMNS_DOC),
                FILTER,
                property("reject", "", Form::Flag, "Takes the rows that no ordinary output took."),
                property("reject_inner_join", "", Form::Flag, "Takes the rows that an inner join dropped."),
            ]),
            "The outputs.",
        ),
    ])
    .ignoring(&["DIE_ON_ERROR", "LKUP_PARALLELIZE", "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL", "REPLICATED_JOIN", "STORE_ON_DISK"])
    .translating(from_talend)];

fn from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    talend.allow("DIE_ON_ERROR", &["true"])?;
    let tables = |name| talend.element.named("nodeData").flat_map(move |data| data.named(name));
    let span = talend.element.span;
    let described = |table: &Element, name: &str| {
        let is_filtered =
            table.text("activateExpressionFilter") == "true" && !table.text("expressionFilter").trim().is_empty();
        let filter =
            table.attribute("expressionFilter").filter(|_| is_filtered).map(|filter| ("filter", filter.clone()));
        Node::map([("name", Node::text(name, table.span))].into_iter().chain(filter), table.span)
    };
    let main_label =
        component.get("inputs").and_then(|inputs| inputs.entries().ok()?.next()).map(|(label, ..)| label.to_owned());
    let mut lookups = Vec::new();
    for table in tables("inputTables") {
        let mut lookup = described(table, table.text("name"));
        if main_label.as_deref() == Some(table.text("name")) {
            lookup.get("filter").into_iter().for_each(|filter| component.put("filter", filter.clone()));
            continue;
        }
        if !matches!(table.text("lookupMode"), "" | "LOAD_ONCE") {
            return Err(Error::not_implemented("A lookup that is reloaded for each row").at(table.span));
        }
        let keys = table.named("mapperTableEntries").filter(|entry| !entry.text("expression").trim().is_empty());
        if let Some(entry) = keys.clone().find(|entry| !matches!(entry.text("operator"), "" | "=")) {
            return Err(Error::not_implemented("A lookup key with another operator than =").at(entry.span));
        }
        lookup.put(
            "keys",
            Node::map(
                keys.filter_map(|entry| Some((entry.text("name"), entry.attribute("expression")?.clone()))),
                table.span,
            ),
        );
        lookup.put("join", Node::text(if table.text("innerJoin") == "true" { "inner" } else { "left" }, table.span));
        let matching = table.text("matchingMode").split('_').next().filter(|mode| !mode.is_empty()).unwrap_or("unique");
        lookup.put("match", Node::text(matching.replace("LAST", "unique"), table.span));
        lookups.push(lookup);
    }
    let output = |table: &Element| {
        let name = Some(table.text("isJoinTableOf")).filter(|name| !name.is_empty()).unwrap_or(table.text("name"));
        // The schema has the patterns and precisions, and the table has the expressions.
        let schema = talend.element.named("metadata").find(|schema| schema.text("name") == name);
        let entry = |entry: &Element| {
            let mut node = column(
                schema
                    .and_then(|schema| schema.named("column").find(|column| column.text("name") == entry.text("name")))
                    .unwrap_or(entry),
            )?;
            column(entry)?
                .get("expression")
                .into_iter()
                .for_each(|expression| node.put("expression", expression.clone()));
            Ok(node)
        };
        let mut output = described(table, name);
        output.put(
            "columns",
            Node::list(table.named("mapperTableEntries").map(entry).collect::<Result<Vec<_>>>()?, table.span),
        );
        for (key, attribute) in [("reject", "reject"), ("reject_inner_join", "rejectInnerJoin")] {
            table.attribute(attribute).into_iter().for_each(|flag| output.put(key, flag.clone()));
        }
        Ok(output)
    };
    component.put("lookups", Node::list(lookups, span));
    component.put(
        "variables",
        Node::list(
            tables("varTables")
                .flat_map(|table| table.named("mapperTableEntries"))
                .map(column)
                .collect::<Result<Vec<_>>>()?,
            span,
        ),
    );
    component.put("outputs", Node::list(tables("outputTables").map(output).collect::<Result<Vec<_>>>()?, span));
    Ok(())
}

/// The rows joined so far, and what expressions can read of them.
struct Visited {
    rows: Flow,
    names: Vec<(String, Typed)>,
    /// The columns that give the order in which Talend would produce them.
    order: Vec<String>,
}

impl Visited {
    const MAX_INPUTS: usize = 200;
    /// False for a row that an inner join has dropped.
    const JOINED: &str = "`#joined`";

    fn java<'s>(&self, step: &'s Step<'_, '_>) -> Java<'s> {
        let mut java = step.java();
        self.names.iter().for_each(|(name, value)| java.define(name.clone(), value.clone()));
        java
    }

    /// Makes the columns known under `label`, and gives the select list that renames them so.
    fn learn(&mut self, label: &str, columns: &[Column], is_lookup: bool) -> String {
        let rename = |column: &Column| {
            let name = format!("{label}.{}", column.name);
            // Where a lookup finds nothing, its primitives are zero.
            let value = if is_lookup && column.is_primitive() {
                format!("coalesce({}, {})", sql::name(&name), sql::cast("0", &column.data_type))
            } else {
                sql::name(&name)
            };
            let renamed = format!("{} AS {}", column.sql(), sql::name(&name));
            self.names.push((name, Typed::of(column, value)));
            renamed
        };
        sql::list(columns.iter().map(rename).collect::<Vec<_>>())
    }
}

fn map(step: &mut Step<'_, '_>) -> Result<()> {
    let (main, label) = (step.input(), &step.component.inputs[0].label);
    let mut visited = Visited { rows: main.clone(), names: Vec::new(), order: vec![sql::ROW.into()] };
    let columns = visited.learn(label, &main.columns, false);
    visited.rows = step.view(&format!(
        "SELECT {columns}, {}, true AS {} FROM {}",
        sql::ROW,
        Visited::JOINED,
        sql::numbered(&main.view)
    ))?;
    if let Some(filter) = step.settings.get("filter") {
        visited.rows =
            step.view(&format!("SELECT * FROM {} WHERE {}", visited.rows.view, visited.java(step).condition(filter)?))?;
    }
    let (lookups, outputs) = (step.settings.list_at("lookups"), step.settings.require("outputs")?.items());
    if let Some(unused) = step.component.inputs[1..]
        .iter()
        .find(|link| lookups.iter().all(|lookup| lookup.word("name").ok().flatten() != Some(&link.label)))
    {
        return Err(unused.source.invalid("This input is not among the `lookups`."));
    }
    let keeps_misses = outputs.iter().any(|output| output.flag("reject_inner_join", false).unwrap_or(false));
    lookups.iter().try_for_each(|lookup| join(step, &mut visited, lookup, keeps_misses))?;
    if !lookups.is_empty() && step.is_standard() {
        visited.rows =
            step.view(&format!("SELECT * FROM {} ORDER BY {}", visited.rows.view, sql::list(&visited.order)))?;
    }
    for variable in step.settings.list_at("variables") {
        let column = Column::read(variable, &step.visit.settings)?;
        let (name, value) = (format!("Var.{}", column.name), computed(step, &visited.java(step), variable, &column)?);
        visited.rows = step.view(&format!(
            "SELECT *, if({}, {value}, NULL) AS {} FROM {}",
            Visited::JOINED,
            sql::name(&name),
            visited.rows.view
        ))?;
        visited.names.push((name.clone(), Typed::of(&column, sql::name(&name))));
    }
    route(step, &mut visited, outputs)?;
    visited.rows = step.fork(visited.rows)?;
    give_outputs(step, &visited, outputs)
}

fn computed(step: &Step<'_, '_>, java: &Java<'_>, written: &Node, column: &Column) -> Result<String> {
    match written.get("expression") {
        Some(code) => java.expr(code)?.assigned_to(column, code.span),
        None => step.default_of(column),
    }
}

fn join(step: &mut Step<'_, '_>, visited: &mut Visited, lookup: &Node, keeps_misses: bool) -> Result<()> {
    let written = lookup.require("name")?;
    let label = written.as_str()?;
    let position = step.component.inputs.iter().position(|link| link.label == label).filter(|&position| position > 0);
    let input = step.inputs[position.ok_or_else(|| written.invalid("No input but the first has this label."))?].clone();
    let (joined, row) = (Visited::JOINED, sql::name(&format!("#row of {label}")));
    let (mut keys, mut conditions) = (Vec::new(), Vec::new());
    for (name, code, span) in lookup.get("keys").map(Node::entries).transpose()?.into_iter().flatten() {
        let column = Column { nullable: true, ..input.column(&Node::text(name, span))?.clone() };
        let value = visited.java(step).expr(code)?.assigned_to(&column, code.span)?;
        let equals = if step.is_standard() { "<=>" } else { "=" };
        conditions
            .push(format!("if({joined}, {value}, NULL) {equals} {}", sql::name(&format!("{label}.{}", column.name))));
        keys.push(column.sql());
    }
    let choice = match lookup.choice("match", &["unique", "first", "all"])? {
        _ if keys.is_empty() => None,
        "unique" => Some("DESC"),
        "first" => Some("ASC"),
        _ => None,
    };
    let one_each = choice.map_or_else(String::new, |order| {
        format!(" QUALIFY row_number() OVER (PARTITION BY {} ORDER BY {} {order}) = 1", sql::list(&keys), sql::ROW)
    });
    let table = format!(
        "(SELECT {}, {} AS {row} FROM {}{one_each})",
        visited.learn(label, &input.columns, true),
        sql::ROW,
        sql::numbered(&input.view)
    );
    conditions.push(joined.into());
    conditions.extend(lookup.get("filter").map(|filter| visited.java(step).condition(filter)).transpose()?);
    let is_inner = lookup.choice("join", &["left", "inner"])? == "inner";
    let (kind, verdict) = match (is_inner, keeps_misses) {
        (true, true) => ("LEFT", format!("{row} IS NOT NULL")),
        (true, false) => ("INNER", joined.into()),
        (false, _) => ("LEFT", joined.into()),
    };
    visited.rows = step.view(&format!(
        "SELECT * EXCEPT ({joined}), {verdict} AS {joined} FROM {} {kind} JOIN {table} ON {}",
        visited.rows.view,
        sql::all(conditions)
    ))?;
    visited.order.push(row);
    Ok(())
}

fn takes(position: usize) -> String {
    format!("`#takes{position}`")
}

/// Adds a column for each output that says whether it takes the row: first the ordinary ones, then the rejects.
fn route(step: &mut Step<'_, '_>, visited: &mut Visited, outputs: &[Node]) -> Result<()> {
    let (joined, mut ordinary) = (Visited::JOINED, Vec::new());
    for is_for_rejects in [false, true] {
        let mut columns = vec!["*".to_owned()];
        for (position, output) in outputs.iter().enumerate() {
            let (catches_rest, catches_misses) =
                (output.flag("reject", false)?, output.flag("reject_inner_join", false)?);
            let offered = match (catches_rest, catches_misses) {
                _ if (catches_rest || catches_misses) != is_for_rejects => continue,
                (false, false) => joined.into(),
                (true, false) => format!("{joined} AND NOT {}", sql::any(&ordinary)),
                (true, true) => format!("NOT {}", sql::any(&ordinary)),
                (false, true) => format!("NOT {joined}"),
            };
            let filter = output.get("filter").map(|filter| visited.java(step).condition(filter)).transpose()?;
            columns.push(format!("{} AS {}", sql::all([offered].into_iter().chain(filter)), takes(position)));
            ordinary.extend((!is_for_rejects).then(|| takes(position)));
        }
        visited.rows = step.view(&format!("SELECT {} FROM {}", sql::list(columns), visited.rows.view))?;
    }
    Ok(())
}

fn give_outputs(step: &mut Step<'_, '_>, visited: &Visited, outputs: &[Node]) -> Result<()> {
    let mut done = Vec::new();
    for first in outputs {
        let name = first.require("name")?.as_str()?;
        if done.contains(&name) {
            continue;
        }
        done.push(name);
        let (schema, mut selects) = (Schema::read(first.require("columns")?, &step.visit.settings)?, Vec::new());
        for (position, table) in outputs.iter().enumerate().filter(|(_, table)| table.get("name") == first.get("name"))
        {
            let (java, mut values) = (visited.java(step), Vec::new());
            for written in table.require("columns")?.items() {
                let column = Column::read(written, &step.visit.settings)?;
                values.push(format!("{} AS {}", computed(step, &java, written, &column)?, column.sql()));
            }
            selects.push(format!(
                "SELECT {}, {}, {position} AS `#table` FROM {} WHERE {}",
                sql::list(values),
                sql::list(&visited.order),
                visited.rows.view,
                takes(position)
            ));
        }
        let order = if selects.len() > 1 {
            step.in_order(&format!("{}, `#table`", sql::list(&visited.order)))
        } else {
            String::new()
        };
        let flow = step.view(&format!(
            "SELECT {} FROM ({}){order}",
            crate::schema::names(&schema.columns),
            sql::joined(selects, " UNION ALL ")
        ))?;
        step.give(name, Flow { columns: schema.columns, ..flow })?;
    }
    Ok(())
}
