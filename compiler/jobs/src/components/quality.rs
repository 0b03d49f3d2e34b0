//! Checking rows against data quality rules, and against their schema.

use std::cell::RefCell;

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Element, Node};
use firesteel_types::DataType;
use serde_json::json;

use super::REJECT;
use crate::kind::{Form, Kind, property};
use crate::rules::{Verdict, compile_rule, rules_of};
use crate::schema::{Column, find, read_type};
use crate::sql;
use crate::step::{Flow, MAIN, Step};
use crate::talend::{Parameters, sql_type};

/// Where a Talend job's rules are looked for, since its file holds only their names.
const TALEND_LIBRARY: &str = "rules.json";
const LIBRARY_SETTING: &str = "firesteel.rules.library";

pub(super) const KINDS: &[Kind] = &[
    Kind::new(
        &["tDataQualityRules", "tDQRules"],
        check_rules,
        "Checks each row against rules. One that is invalid for any, or on which any cannot be executed, goes to `reject` with every rule's status in `INVALID_STATUS`. In a tDQRules, one to which no rule applies goes to `not_applicable`.",
    )
    .outputs(&["reject", "not_applicable"])
    .with(&[
        property(
            "rules",
            "DQ_RULES",
            Form::Rows(&[
                property("name", "", Form::Word, "Its name; in the library, unless it has an expression."),
                property("expression", "", Form::Word, "The rule."),
                property("variables", "", Form::Tree, "The type of each variable: `number`, `text`, `boolean` or `date`. By default that of its use."),
                property("bind", "", Form::Tree, "The column of each variable. By default that of the same name. A Number takes a numeric or a string column, and the others only their own kind."),
            ]),
            "The rules. An `.item` file has them in the component's `nodeData`.",
        ),
        property("library", "", Form::Value, "The rule library. For Talend's files it is `rules.json` beside the job, or the setting `firesteel.rules.library`."),
    ])
    .keyless(&[
        ("WEB_APP", "The application. It is not read, since the URL tells them apart."),
        ("URL", "Not read: a job never calls the service. Give it to `firesteel rules refresh`, which fills the library."),
        ("TOKEN", "Not read. `firesteel rules refresh` takes it from `FIRESTEEL_RULES_TOKEN`."),
        ("TDS_VERSION_VALUE", "The library's timestamp. It is not read: the library file has its own `timestamp` and `number`."),
    ])
    .translating(rules_from_talend),
    Kind::new(&["tSchemaComplianceCheck"], check_schema, "Sends to `reject` the rows with a null in a column that is not nullable (`errorCode` 4), a value longer than its column's `length` (8), or text that is not of a type (2).")
        .outputs(REJECT)
        .with(&[
            property(
                "columns",
                "CHECKCOLS",
                Form::Rows(&[
                    property("column", "SCHEMA_COLUMN", Form::Word, "The column."),
                    property("type", "SELECTED_TYPE", Form::Word, "The type that its text must spell."),
                    property("pattern", "DATEPATTERN", Form::Value, "The pattern of a date."),
                    property("nullable", "NULLABLE", Form::Flag, "Whether it may be null."),
                    property("check_length", "MAX_LENGTH", Form::Flag, "Whether its length is checked."),
                ]),
                "Checks of one's own, in place of the schema's.",
            )
            .when("CUSTOMER"),
            property("empty_is_null", "ALL_EMPTY_ARE_NULL", Form::Flag, "Whether empty text counts as null. The default is true."),
            property("cut", "SUB_STRING", Form::Flag, "Cuts text that is too long, rather than rejecting it."),
        ])
        .ignoring(&["CHECK_ALL", "FAST_DATE_CHECK", "USE_CASE_SENSITIVE"]),
];

fn rules_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    fn lookup<'a>(owner: &'a Element, entries: &'a str, key: &str) -> Option<&'a Node> {
        owner.named(entries).find(|entry| entry.text("key") == key)?.attribute("value")
    }
    fn binding(record: &Element) -> Option<(&str, Node)> {
        Some((
            lookup(record, "Rulekey", "RuleVariableName")?.as_str().ok()?,
            lookup(record, "Rulekey", "InputColumn")?.clone(),
        ))
    }
    let rule = |matcher: &Element| {
        let bind = Node::map(matcher.named("ruleRecords").filter_map(binding), matcher.span);
        Some(Node::map(
            [("name", lookup(matcher, "ruleParameterMap", "RuleName")?.clone()), ("bind", bind)],
            matcher.span,
        ))
    };
    let mut rules = Vec::new();
    for matcher in talend.element.named("nodeData").flat_map(|data| data.named("dqRuleMatchers")) {
        rules.extend(rule(matcher));
    }
    // A job script has no place for the model, so there the bindings are a table.
    for row in talend.table("DQ_RULES") {
        let [(_, name), (_, variable), (_, column)] = row[..] else { continue };
        if rules.last().and_then(|last: &Node| last.get("name")) != Some(name) {
            rules.push(Node::map([("name", name.clone()), ("bind", Node::map::<&str>([], name.span))], name.span));
        }
        let last = rules.len() - 1;
        let mut bind = rules[last].require("bind")?.clone();
        bind.put(variable.as_str()?, column.clone());
        rules[last].put("bind", bind);
    }
    component.put("rules", Node::list(rules, talend.element.span));
    component.put("library", Node::text(TALEND_LIBRARY, talend.element.span));
    Ok(())
}

struct Compiled<'a> {
    name: &'a str,
    verdict: Verdict,
    columns: Vec<String>,
}

fn compile_rules<'a>(step: &mut Step<'_, 'a>, input: &Flow) -> Result<Vec<Compiled<'a>>> {
    let written = step.settings.require("rules")?.items();
    let mut library = None;
    if let Some(file) = step.settings.get("library") {
        let chosen = step.visit.settings.get(LIBRARY_SETTING).and_then(|path| std::path::absolute(path).ok());
        library = Some(
            step.read_yaml(&chosen.map_or_else(|| file.clone(), |path| Node::text(path.to_string_lossy(), file.span)))?,
        );
    }
    let known = library.as_ref().map(rules_of).transpose()?.unwrap_or_default();
    let compile = |rule: &'a Node| {
        let name = rule.require("name")?;
        let definition = match rule.get("expression") {
            Some(_) => rule,
            None => known.iter().find(|known| known.get("name") == Some(name)).ok_or_else(|| {
                let names = known.iter().filter_map(|known| known.word("name").ok()?);
                name.invalid("No rule library here has a rule of this name.")
                    .with_nearest(name.as_str().unwrap_or_default(), names)
            })?,
        };
        let used = RefCell::new(Vec::new());
        let column_of = |variable: &str| {
            used.borrow_mut().push(variable.to_owned());
            let unbound = Node::text(variable, rule.span);
            input.column(rule.get("bind").and_then(|bind| bind.get(variable)).unwrap_or(&unbound)).cloned()
        };
        let (verdict, columns) =
            compile_rule(definition.require("expression")?, definition.get("variables"), &column_of)?;
        // A misspelt variable would leave the real one bound to the column of its own name.
        let declared = definition.get("variables").map(Node::entries).transpose()?.into_iter().flatten();
        let used = used.into_inner();
        let variables: Vec<_> =
            used.iter().map(String::as_str).chain(declared.map(|(variable, ..)| variable)).collect();
        for (variable, _, span) in rule.get("bind").map(Node::entries).transpose()?.into_iter().flatten() {
            if !variables.contains(&variable) {
                let error = Error::new("INVALID_JOB", format!("The rule has no variable `{variable}`."));
                return Err(error.with_nearest(variable, variables).at(span));
            }
        }
        Ok(Compiled { name: name.as_str()?, verdict, columns })
    };
    written.iter().map(compile).collect()
}

fn check_rules(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input();
    let rules = compile_rules(step, &input)?;
    if rules.is_empty() {
        return Err(step.settings.invalid("There are no rules to check."));
    }
    let mut computed = Vec::new();
    // A constant stays in place, where it folds away.
    let mut column = |condition: &String| match condition.as_str() {
        "false" => condition.clone(),
        _ => {
            let name = format!("`#test{}`", computed.len());
            computed.push(format!("{condition} AS {name}"));
            name
        }
    };
    let named = |Compiled { verdict, .. }: &Compiled<'_>| Verdict {
        holds: column(&verdict.holds),
        is_skipped: column(&verdict.is_skipped),
    };
    let verdicts: Vec<_> = rules.iter().map(named).collect();
    let judged = step.view(&format!("SELECT *, {} FROM {}", sql::list(computed), input.view))?;
    let conditions: Vec<_> = verdicts.iter().flat_map(Verdict::conditions).collect();
    let (judged, counts_of) = step.counted(&judged, &conditions)?;
    let (component, names): (_, Vec<_>) = (step.name(), rules.iter().map(|rule| rule.name).collect());
    step.afterwards(move |visit| {
        for (rule, name) in names.iter().enumerate() {
            let counts = Verdict::STATUSES.iter().zip(rule * Verdict::STATUSES.len()..);
            let counts: Vec<_> =
                counts.map(|(status, at)| format!("{} {}", counts_of.get(at), status.to_lowercase())).collect();
            visit.caller.platform.report(format!("{component}, rule {name}: {}", sql::list(counts)));
        }
    });

    let (view, columns) = (step.fork(judged)?.view, step.selection(&input)?);
    let result = |(rule, verdict): (&Compiled<'_>, &Verdict)| {
        let start = format!(r#"{{"ruleName":{},"inputColumn":{},"status":""#, json!(rule.name), json!(rule.columns));
        let branches = verdict.conditions().into_iter().zip(Verdict::STATUSES);
        let branches = branches.map(|(condition, status)| format!("WHEN {condition} THEN '{status}'"));
        format!(r#"concat({}, CASE {} END, '"}}')"#, sql::string(&start), sql::joined(branches, " "))
    };
    let reasons = format!(
        r#"concat('[{{"executionResults":[', concat_ws(',', {}), ']}}]')"#,
        sql::list(rules.iter().zip(&verdicts).map(result))
    );
    let all_hold = sql::joined(verdicts.iter().map(|verdict| &verdict.holds), " AND ");
    let all_skipped = sql::joined(verdicts.iter().map(|verdict| &verdict.is_skipped), " AND ");
    step.output(
        "reject",
        &format!("SELECT {}, {reasons} AS INVALID_STATUS FROM {view} WHERE ({all_hold}) IS NOT TRUE", input.names()),
    )?;
    if step.settings.word("type")? != Some("tDQRules") {
        return step.output(MAIN, &format!("SELECT {columns} FROM {view} WHERE {all_hold}"));
    }
    step.output("not_applicable", &format!("SELECT {columns} FROM {view} WHERE {all_skipped}"))?;
    step.output(MAIN, &format!("SELECT {columns} FROM {view} WHERE {all_hold} AND NOT ({all_skipped})"))
}

/// A failed check's code, the condition under which it fails, and its message.
type Breach = (u8, String, String);

fn breaches(step: &Step<'_, '_>, given: &Column, declared: &Column, own: Option<&Node>) -> Result<Vec<Breach>> {
    let (name, is_text) = (given.sql(), given.data_type == DataType::String);
    let value = if is_text && step.settings.flag("empty_is_null", true)? {
        format!("nullif({name}, '')")
    } else {
        name.clone()
    };
    let mut found = Vec::new();
    let mut add =
        |code: u8, condition: String, what: &str| found.push((code, condition, format!("{}:{what}", given.name)));
    if let Some((own, written)) = own.and_then(|own| Some((own, own.get("type")?))).filter(|_| is_text) {
        let type_name = sql_type(written.as_str()?)
            .map_or(written.as_str()?, |known| if known == "BigDecimal" { "DECIMAL(38,10)" } else { known });
        let pattern = own.get("pattern").map(|pattern| step.visit.value(pattern)).transpose()?;
        let wanted =
            Column { data_type: read_type(type_name, written, &step.visit.settings)?, pattern, ..given.clone() };
        add(
            2,
            format!("{value} IS NOT NULL AND {} IS NULL", wanted.parse(&name, true)),
            if wanted.data_type.is_datetime() { "wrong DATE pattern or wrong DATE data" } else { "wrong type" },
        );
    }
    if !own.map_or(Ok(declared.nullable), |own| own.flag("nullable", true))? {
        add(4, format!("{value} IS NULL"), "empty or null");
    }
    let is_cut = is_text && step.flag("cut")?;
    let is_measured = !is_cut
        && (is_text || given.data_type.is_numeric())
        && own.map_or(Ok(true), |own| own.flag("check_length", false))?;
    if let Some(length) = declared.length.filter(|_| is_measured) {
        add(8, format!("coalesce(length({}) > {length}, false)", given.format(&name)), "exceed max length");
    }
    Ok(found)
}

fn check_schema(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, own) = (step.input(), step.settings.get("columns").map(Node::items));
    let declared = step.schema.as_ref().map_or(&input.columns, |schema| &schema.columns);
    let (mut found, mut values) = (Vec::new(), Vec::new());
    own.into_iter().flatten().try_for_each(|check| input.column(check.require("column")?).map(drop))?;
    for given in &input.columns {
        let declared = find(declared, &given.name).unwrap_or(given);
        let check = own.map(|own| {
            own.iter().find(|check| {
                check.word("column").ok().flatten().is_some_and(|name| name.eq_ignore_ascii_case(&given.name))
            })
        });
        if check != Some(None) {
            found.extend(breaches(step, given, declared, check.flatten())?);
        }
        let cut = declared
            .length
            .filter(|_| given.data_type == DataType::String)
            .filter(|_| step.flag("cut").unwrap_or(false));
        values.push(cut.map_or_else(|| given.sql(), |length| format!("left({0}, {length}) AS {0}", given.sql())));
    }
    let code = |wanted: u8| {
        format!(
            "if({}, {wanted}, 0)",
            sql::any(found.iter().filter(|(code, ..)| *code == wanted).map(|(_, condition, _)| condition))
        )
    };
    let messages = found
        .iter()
        .map(|(_, condition, message)| format!(", if({condition}, {}, NULL)", sql::string(message)))
        .collect::<String>();
    let code = sql::joined([2, 4, 8].map(code), " + ");
    let rows = step.view(&format!(
        "SELECT {}, {code} AS `#code`, concat_ws(';'{messages}) AS `#message` FROM {}",
        sql::list(values),
        input.view
    ))?;
    let (view, names) = (step.fork(rows)?.view, input.names());
    step.output(
        "reject",
        &format!(
            "SELECT {names}, string(`#code`) AS errorCode, `#message` AS errorMessage FROM {view} WHERE `#code` > 0"
        ),
    )?;
    step.output(MAIN, &format!("SELECT {} FROM {view} WHERE `#code` = 0", step.selection(&input)?))
}
