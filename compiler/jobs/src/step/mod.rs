//! What a component has to work with while it is compiled: its settings, its inputs, and ways to define its outputs.

mod flows;
mod values;

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_job_grammar::Node;
use firesteel_types::DataType;

pub(crate) use self::flows::Flow;
use crate::Platform;
use crate::java::{Java, Typed};
use crate::job::{Component, Framework};
use crate::run::{Statistic, Visit};
use crate::schema::{Schema, find};
use crate::sql;

/// The name of the main output.
pub(crate) const MAIN: &str = "";

pub(crate) struct Step<'s, 'a> {
    pub visit: &'s mut Visit<'a>,
    pub index: usize,
    pub component: &'a Component,
    pub settings: &'a Node,
    pub inputs: Vec<Flow>,
    /// As declared, if it is.
    pub schema: Option<Schema>,
}

impl<'s, 'a> Step<'s, 'a> {
    /// A component after one that failed is passed over, unless its inputs' declared schemas let it be checked.
    pub fn compile(visit: &'s mut Visit<'a>, index: usize) -> Result<()> {
        let (component, graph) = (&visit.job.components[index], visit.graph);
        let inputs =
            graph.sources[index].iter().map(|source| visit.flows.get(source).cloned()).collect::<Option<Vec<_>>>();
        let mut step =
            Self { visit, index, component, settings: &component.settings, inputs: Vec::new(), schema: None };
        step.schema = step.read_schema()?;
        let outcome = match (component.kind, inputs) {
            (Some(kind), Some(inputs)) => {
                step.inputs = inputs;
                step.measured(kind.compile).and_then(|()| step.check_outputs())
            }
            _ => Ok(()),
        };
        if step.schema.as_ref().is_some_and(|schema| !schema.is_dynamic)
            && !step.has_given(MAIN)
            && step.is_read(MAIN)
            && !step.visit.runs()
        {
            step.give_nothing()?;
        }
        outcome
    }

    /// The declared columns without rows, so that what follows can still be checked.
    pub fn give_nothing(&mut self) -> Result<()> {
        let null =
            |column: &crate::schema::Column| format!("{} AS {}", sql::cast("NULL", &column.data_type), column.sql());
        self.output(MAIN, &format!("SELECT {} WHERE false", sql::list(self.declared()?.iter().map(null))))
    }

    fn read_schema(&mut self) -> Result<Option<Schema>> {
        let Some(node) = self.settings.get("schema") else { return Ok(None) };
        let schema = match node.get("repository") {
            Some(file) => {
                node.allow_only(["repository", "name"].into_iter())?;
                let (shared, name) = (self.read_yaml(file)?, node.require("name")?);
                let missing =
                    || name.invalid(format!("{} has no schema of this name.", file.as_str().unwrap_or_default()));
                Schema::read(shared.get(name.as_str()?).ok_or_else(missing)?, &self.visit.settings)?
            }
            None => Schema::read(node, &self.visit.settings)?,
        };
        if !self.is_standard() && find(&schema.columns, "line").is_some() {
            let message = "A column is named `line`, which Talend reserves in Spark jobs.";
            self.visit.findings.warnings.push(Error::new("RESERVED_COLUMN_NAME", message).at(node.span));
        }
        Ok(Some(schema).filter(|schema| schema.is_dynamic || !schema.columns.is_empty()))
    }

    /// Counts the component's rows if the job asks how many there were: those that it reads, or else those it gives.
    fn measured(&mut self, compile: fn(&mut Step<'_, '_>) -> Result<()>) -> Result<()> {
        let (name, has_statistics) = (self.name(), self.settings.flag("statistics", false)?);
        let global = format!("{name}_NB_LINE");
        if !has_statistics && !self.visit.job.source.text().contains(&global) {
            return compile(self);
        }
        let mut rows = None;
        if let Some(input) = self.inputs.first().cloned() {
            let (counted, counts) = self.counted(&input, &["true".into()])?;
            (self.inputs[0], rows) = (counted, Some(counts));
        }
        let position = self.visit.statistics.len();
        self.visit.statistics.extend(has_statistics.then(|| Statistic {
            component: name.into(),
            rows: rows.clone(),
            milliseconds: 0,
            succeeded: false,
        }));
        compile(self)?;
        if let Some(output) = self.visit.flows.get(&(self.index, MAIN.into())).cloned().filter(|_| rows.is_none()) {
            let (counted, counts) = self.counted(&output, &["true".into()])?;
            rows = Some(counts);
            self.give(MAIN, counted)?;
        }
        self.visit
            .statistics
            .get_mut(position)
            .filter(|_| has_statistics)
            .into_iter()
            .for_each(|statistic| statistic.rows = rows.clone());
        self.afterwards(move |visit| {
            let count = rows.map_or(0, |rows| rows.get(0)).min(i32::MAX as u64);
            visit.globals.insert(global, Typed::new(count.to_string(), DataType::Int));
        });
        Ok(())
    }

    fn check_outputs(&self) -> Result<()> {
        let mut links = self
            .visit
            .job
            .components
            .iter()
            .zip(&self.visit.graph.sources)
            .flat_map(|(reader, sources)| reader.inputs.iter().zip(sources));
        if self.read_outputs().all(|output| self.has_given(output)) {
            return Ok(());
        }
        match links.find(|(_, (source, output))| *source == self.index && !self.has_given(output)) {
            Some((link, (_, output))) if output.is_empty() => {
                Err(link.source.invalid(format!("{} has no main output.", self.name())))
            }
            Some((link, (_, output))) => Err(link.source.invalid(format!("{} has no output `{output}`.", self.name()))),
            None => Ok(()),
        }
    }

    pub fn name(&self) -> &'a str {
        &self.component.name
    }

    pub fn span(&self) -> Span {
        self.component.span
    }

    pub fn platform(&self) -> &'a dyn Platform {
        self.visit.caller.platform
    }

    pub fn is_standard(&self) -> bool {
        self.visit.job.framework == Framework::Standard
    }

    /// Puts a Standard job's rows back in order.
    pub fn in_order(&self, keys: &str) -> String {
        if self.is_standard() { format!(" ORDER BY {keys}") } else { String::new() }
    }

    pub fn input(&self) -> Flow {
        self.inputs[0].clone()
    }

    pub fn java(&self) -> Java<'_> {
        Java::new(self.visit)
    }

    pub fn afterwards(&mut self, finish: impl FnOnce(&mut Visit<'_>) + 'a) {
        self.visit.epilogue.push(Box::new(finish));
    }
}
