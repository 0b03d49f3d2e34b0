//! tSqlRow, and users' queries in general.

use firesteel_catalog::{Catalog, QualifiedName, Relation};
use firesteel_diagnostic::{Error, Result, Source};
use firesteel_grammar::ast::StatementKind;
use firesteel_grammar::{Options, StatementText, parse_statement};
use firesteel_job_grammar::{Node, NodeKind};
use firesteel_resolve::Outcome;
use firesteel_types::Settings;

use crate::kind::{Form, Kind, Property, property};
use crate::schema::read_type;
use crate::sql;
use crate::step::{Flow, Step};
use crate::talend::{Parameters, sql_type};

pub(super) const JARS: Property =
    property("jars", "REGISTER_JARS", Form::Words(""), "Jars with functions for the query.");
pub(super) const FUNCTIONS: Property = property(
    "functions",
    "TEMP_SQL_UDF_FUNCTIONS|TEMP_UDF_FUNCTIONS",
    Form::Rows(&[
        property("alias", "TEMPORARY_FUNCTION_ALIAS", Form::Value, "What the query calls it."),
        property("class", "UDF_FQCN", Form::Value, "Its fully qualified name, by which the query can also call it."),
        property("returns", "DATA_TYPE", Form::Word, "The result type of one of Spark's UDF0 to UDF22."),
    ]),
    "Temporary names for those functions.",
);

pub(super) const KINDS: &[Kind] = &[Kind::new(
    &["tSqlRow"],
    sql_row,
    "Runs a query, in which each input is a temporary view named by its link's label. The result binds to the schema by name if it has all the schema's names, and otherwise by position.",
)
.inputs(1, usize::MAX)
.with(&[
    property("query", "SQL_QUERY", Form::Value, "The query."),
    property("sql_context", "SQL_CONTEXT", Form::Word, "`session` (the default), `spark`, or `hive`, which has Hive's dialect and no metastore."),
    JARS,
    FUNCTIONS,
])
.translating(from_talend)];

fn from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    // Each context has a table of functions, and the other's stays in the file.
    let (context, table) = match talend.text("SQL_CONTEXT") {
        "HiveContext" => ("hive", "TEMP_UDF_FUNCTIONS"),
        "SQLContext" | "" => ("spark", "TEMP_SQL_UDF_FUNCTIONS"),
        _ => ("session", "TEMP_SQL_UDF_FUNCTIONS"),
    };
    component.put("sql_context", Node::text(context, talend.element.span));
    let current = Property { talend: table, ..FUNCTIONS };
    component.put("functions", Node::list([], talend.element.span));
    talend.translate([&current].into_iter(), component)
}

fn sql_row(step: &mut Step<'_, '_>) -> Result<()> {
    let is_hive = step.settings.choice("sql_context", &["session", "spark", "hive"])? == "hive";
    for (link, input) in step.component.inputs.iter().zip(&step.inputs) {
        step.visit.user_catalog.put_relation(Relation::of_plan(
            QualifiedName::temporary(&link.label),
            input.query.clone(),
            Vec::new(),
        ));
    }
    let (mut catalog, mut settings) = (step.visit.user_catalog.overlay(), step.visit.settings.clone());
    if is_hive {
        let views = catalog.relations(None);
        catalog = Catalog::new(catalog.warehouse());
        views.iter().for_each(|view| catalog.put_relation((**view).clone()));
        settings.set("firesteel.dialect", "hive");
        settings.set(Settings::ANSI, settings.get(Settings::ANSI).unwrap_or("false").to_owned());
    }
    let rows = step.user_query(&mut catalog, settings).map_err(|error| match error.class() {
        "TABLE_OR_VIEW_NOT_FOUND" | "SCHEMA_NOT_FOUND" if is_hive && error.help().is_none() => error.with_help(
            "The Hive context has no metastore. Read the table with a tHiveInput, and link that to this component.",
        ),
        _ => error,
    })?;
    step.give_bound(rows)
}

impl Step<'_, '_> {
    /// The rows of `query`, with the functions that `jars` and `functions` bring. Its errors point into the query.
    pub(super) fn user_query(&mut self, catalog: &mut Catalog, mut settings: Settings) -> Result<Flow> {
        for (text, origin) in self.registrations()? {
            self.platform().apply(
                &parse_statement(&text, origin.span, Options::default(), &Default::default())?,
                catalog,
                &mut settings,
            )?;
        }
        let written = self.settings.require("query")?;
        let text = if let NodeKind::Text(text) = &written.kind { text.clone() } else { self.visit.value(written)? };
        let line = written.span.locate().map_or(1, |place| place.line_and_column().0);
        let source = Source::new(
            format!("{}:{line}, the query of {}", self.visit.job.source.name(), self.name()),
            text.trim_end().trim_end_matches(';'),
        );
        self.visit.sources.push(source.clone());
        let (text, options) = (StatementText::whole(&source), Options::from_settings(|key| settings.get(key)));
        let statement =
            text.parse(options, &|variable| self.visit.variable(variable.name, written.span).ok().flatten())?;
        if matches!(statement.kind, StatementKind::Query(_))
            && let Outcome::Query(query) =
                self.platform().apply(&statement, catalog, &mut settings).map_err(|error| error.at(text.span()))?
        {
            return Ok(self.view_of(query));
        }
        Err(Error::new("INVALID_JOB", "A component runs a query, and this is another kind of statement.")
            .at(text.span()))
    }

    fn registrations(&self) -> Result<Vec<(String, &Node)>> {
        let mut statements = Vec::new();
        for jar in self.settings.list_at("jars") {
            let path = self.visit.job.locate(self.visit.value(jar)?.trim_matches('"'));
            statements.push((format!("ADD JAR {}", sql::string(&path)), jar));
        }
        for function in self.settings.list_at("functions") {
            let (alias, class) =
                (self.visit.value(function.require("alias")?)?, self.visit.value(function.require("class")?)?);
            let returns = function.get("returns").map(|written| {
                let name = written.as_str()?.trim_end_matches("Type");
                let name =
                    sql_type(name).map_or(name, |known| if known == "BigDecimal" { "DECIMAL(38,18)" } else { known });
                Ok::<_, Error>(format!(" RETURNS {}", read_type(name, written, &self.visit.settings)?.sql()))
            });
            let returns = returns.transpose()?.unwrap_or_default();
            statements.push((
                format!(
                    "CREATE OR REPLACE TEMPORARY FUNCTION {} AS {}{returns}",
                    sql::name(&alias),
                    sql::string(&class)
                ),
                function,
            ));
        }
        Ok(statements)
    }
}
