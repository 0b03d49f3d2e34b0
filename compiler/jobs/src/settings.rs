//! A job's context, and working out the settings that depend on it.

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_expr::Context;
use firesteel_job_grammar::{Node, NodeKind};
use firesteel_logical::{PlanKind, Query};
use firesteel_resolve::Outcome;
use firesteel_types::{DataType, Settings, Value};
use firesteel_vector::Batch;

use crate::java::{Java, Typed};
use crate::run::{Arguments, Visit};
use crate::schema::{Column, read_type};
use crate::sql;

/// Java's arithmetic wraps and its dates are `SimpleDateFormat`'s. Where Java fails, the queries say so themselves.
const OWN_SETTINGS: [(&str, &str); 3] = [
    (Settings::ANSI, "false"),
    ("spark.sql.legacy.timeParserPolicy", "LEGACY"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "false"),
];

impl Visit<'_> {
    /// Takes the job's `conf`, under what the caller has set, and the chosen context, under the caller's parameters.
    pub fn enter_context(&mut self, arguments: &Arguments) -> Result<()> {
        let document = &self.job.document;
        for (key, value, _) in document.get("conf").map(Node::entries).transpose()?.into_iter().flatten() {
            if self.settings.get(key).is_none() {
                self.settings.set(key, value.as_str()?);
            }
        }
        let name = arguments.context.as_deref().or(document.word("default_context")?);
        let contexts: Vec<_> = document.get("contexts").map(Node::entries).transpose()?.into_iter().flatten().collect();
        let chosen = match name {
            None => contexts.first(),
            Some(name) => Some(contexts.iter().find(|(known, ..)| *known == name).ok_or_else(|| {
                let known = contexts.iter().map(|(known, ..)| *known);
                Error::new("INVALID_JOB", format!("The job has no context `{name}`.")).with_nearest(name, known)
            })?),
        };
        let mut declared = std::collections::BTreeMap::new();
        for context in document.get("context").into_iter().chain(chosen.map(|(_, context, _)| *context)) {
            declared.extend(context.entries()?.map(|(name, node, _)| (name, node)));
        }
        for (name, _) in arguments.parameters.iter().filter(|(name, _)| !declared.contains_key(name.as_str())) {
            let message = format!("The job has no context variable `{name}`.");
            self.findings
                .warnings
                .push(Error::new("INVALID_JOB", message).with_nearest(name, declared.keys().copied()));
        }
        for (name, text) in &arguments.parameters {
            self.variables.insert(format!("context.{name}"), Typed::text(text));
        }
        for (name, node) in declared {
            let given = arguments.parameters.iter().rfind(|(key, _)| key == name).map(|(_, text)| text.as_str());
            let value = self.context_value(node, given).map_err(|error| error.at(node.span))?;
            self.variables.insert(format!("context.{name}"), value);
        }
        self.variables.insert("jobName".into(), Typed::text(&self.job.name));
        self.variables.insert("contextStr".into(), Typed::text(chosen.map_or("Default", |(name, ..)| name)));
        Ok(())
    }

    /// Text, or a map with a `type`, a `value` and, for a date, a `pattern`.
    fn context_value(&self, node: &Node, given: Option<&str>) -> Result<Typed> {
        let Some(written) = node.get("type") else { return Ok(Typed::text(given.map_or_else(|| node.as_str(), Ok)?)) };
        node.allow_only(["type", "value", "pattern"].into_iter())?;
        let data_type = read_type(written.as_str()?, written, &self.settings)?;
        let Some(text) = given.or(node.word("value")?) else {
            return Ok(Typed::new(sql::cast("NULL", &data_type), data_type));
        };
        let column = Column {
            pattern: node.word("pattern")?.map(String::from),
            ..Column::from(&firesteel_types::Field::new("", data_type.clone(), true))
        };
        let value = Typed::new(column.parse(&sql::string(text), true), data_type);
        match self.evaluate(&value.sql, node.span)? {
            Value::Null => Err(node.invalid(format!("`{text}` is not a value of type {}.", value.data_type.sql()))),
            _ => Ok(value),
        }
    }

    pub fn own_settings(&self) -> Settings {
        let mut settings = Settings::default();
        let is_about_files = |key: &str| !key.starts_with("spark.sql.") || key == Settings::TIME_ZONE;
        self.settings
            .iter()
            .filter(|(key, _)| is_about_files(key))
            .chain(OWN_SETTINGS)
            .for_each(|(key, value)| settings.set(key, value));
        settings
    }

    /// Resolves a statement that a component wrote. Its errors point at `origin`.
    pub fn apply(&self, catalog: &mut firesteel_catalog::Catalog, text: &str, origin: Span) -> Result<Option<Query>> {
        let statement = firesteel_grammar::parse_statement(text, origin, Default::default(), &Default::default())?;
        let outcome = self.caller.platform.apply(&statement, catalog, &mut self.own_settings())?;
        Ok(if let Outcome::Query(query) = outcome { Some(query) } else { None })
    }

    /// The value, now, of an expression that reads no rows.
    pub fn evaluate(&self, expr: &str, origin: Span) -> Result<Value> {
        let query = self.apply(&mut self.catalog.new_session(), &format!("SELECT {expr}"), origin)?;
        let Some(PlanKind::Project { columns, .. }) = query.as_ref().map(|query| &*query.plan.kind) else {
            return Err(Error::not_implemented("A sequence outside a flow of rows").at(origin));
        };
        let (expr, cx) = (&columns[0].expr, Context { now: firesteel_scalars::datetime::now(), ..Context::default() });
        let physical = expr
            .to_physical(&|_| None)
            .map_err(|_| Error::not_implemented("A sequence outside a flow of rows").at(origin))?;
        Ok(physical.evaluate(&Batch::new(Vec::new(), 1), &cx)?.value(0, &expr.data_type))
    }

    /// A value as Java would print it; `None` for null.
    pub fn text_of(&self, value: &Typed, origin: Span) -> Result<Option<String>> {
        Ok(self.evaluate(&value.to_text(), origin)?.as_str().map(String::from))
    }

    /// A setting: its text with `${variables}` filled in, or what its Java gives.
    pub fn value(&self, node: &Node) -> Result<String> {
        if let NodeKind::Java(_) = node.kind {
            return Ok(self.text_of(&Java::new(self).expr(node)?, node.span)?.unwrap_or_default());
        }
        let (mut text, mut rest) = (String::new(), node.as_str()?);
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            text += before;
            text += &self.variable(name, node.span)?.ok_or_else(|| {
                let known = self.variables.keys().filter_map(|known| known.strip_prefix("context."));
                Error::new("UNDEFINED_VARIABLE", format!("The variable ${{{name}}} has no value."))
                    .with_nearest(name, known)
                    .at(node.span)
            })?;
            rest = after;
        }
        Ok(text + rest)
    }

    pub fn variable(&self, name: &str, origin: Span) -> Result<Option<String>> {
        match self.variables.get(&format!("context.{name}")).or_else(|| self.globals.get(name)) {
            Some(value) => Ok(Some(self.text_of(value, origin)?.unwrap_or_default())),
            None => Ok(self.settings.get(name).map(String::from)),
        }
    }

    pub fn holds(&self, condition: &Node) -> Result<bool> {
        let test = Java::new(self).condition(condition)?;
        Ok(self.runs() && self.evaluate(&test, condition.span)?.as_bool() == Some(true))
    }

    /// `value` as it is now, so that reading it later neither draws another random number nor looks at the clock.
    pub fn frozen(&self, value: Typed, origin: Span) -> Result<Typed> {
        if !self.runs() || value.data_type == DataType::Null {
            return Ok(value);
        }
        let is_instant = value.data_type == DataType::Timestamp;
        let spelt = if is_instant {
            format!("CAST(unix_micros({}) AS STRING)", value.sql)
        } else {
            format!("CAST({} AS STRING)", value.sql)
        };
        let sql = match self.evaluate(&spelt, origin)?.as_str() {
            Some(micros) if is_instant => format!("timestamp_micros({micros})"),
            text => sql::cast(&text.map_or_else(|| "NULL".into(), sql::string), &value.data_type),
        };
        Ok(Typed { sql, ..value })
    }
}
