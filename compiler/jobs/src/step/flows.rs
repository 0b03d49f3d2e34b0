//! Defining a component's outputs.

use std::sync::Arc;

use firesteel_catalog::{QualifiedName, Relation};
use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::Node;
use firesteel_logical::{Plan, Query};
use firesteel_physical::MemoryTable;

use super::{MAIN, Step};
use crate::counter::Counts;
use crate::schema::{Column, find};
use crate::sql;

/// Rows on their way from one component to another.
#[derive(Clone)]
pub(crate) struct Flow {
    /// What queries call them.
    pub view: String,
    pub columns: Vec<Column>,
    pub query: Query,
}

impl Flow {
    /// The column that a setting names.
    pub fn column(&self, written: &Node) -> Result<&Column> {
        let name = written.as_str()?;
        find(&self.columns, name).ok_or_else(|| {
            let error = Error::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", format!("The input has no column `{name}`."));
            error.with_nearest(name, self.columns.iter().map(|column| column.name.as_str())).at(written.span)
        })
    }

    pub fn columns_named(&self, written: &[Node]) -> Result<Vec<String>> {
        written.iter().map(|name| Ok(self.column(name)?.sql())).collect()
    }

    pub fn names(&self) -> String {
        crate::schema::names(&self.columns)
    }
}

impl<'a> Step<'_, 'a> {
    pub(super) fn read_outputs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let readers = &self.visit.graph.readers;
        readers
            .range((self.index, String::new())..(self.index + 1, String::new()))
            .map(|((_, output), _)| output.as_str())
    }

    pub fn is_read(&self, output: &str) -> bool {
        self.read_outputs().any(|read| read == output)
    }

    pub(super) fn has_given(&self, output: &str) -> bool {
        self.visit.flows.contains_key(&(self.index, output.into()))
    }

    /// Carries out a statement that has no rows.
    pub fn command(&mut self, text: &str) -> Result<()> {
        self.resolve(text).map(drop)
    }

    fn resolve(&mut self, text: &str) -> Result<Option<Query>> {
        let mut catalog = std::mem::replace(&mut self.visit.catalog, firesteel_catalog::Catalog::new(""));
        let query = self.visit.apply(&mut catalog, text, self.span());
        self.visit.catalog = catalog;
        query
    }

    pub fn query(&mut self, text: &str) -> Result<Query> {
        self.resolve(text)?.ok_or_else(|| Error::internal("A component wrote no query."))
    }

    /// Names the rows of a query, for this component's later ones.
    pub fn view(&mut self, text: &str) -> Result<Flow> {
        let query = self.query(text)?;
        Ok(self.view_of(query))
    }

    /// A column keeps what the schema, or else an input, declares of it.
    pub fn view_of(&mut self, query: Query) -> Flow {
        let known =
            || self.schema.iter().map(|schema| &schema.columns).chain(self.inputs.iter().map(|input| &input.columns));
        let column = |field: &firesteel_types::Field| {
            let declared = known()
                .find_map(|columns| find(columns, &field.name))
                .filter(|known| known.data_type.same_type(&field.data_type));
            declared.map_or_else(
                || Column { nullable: true, ..field.into() },
                |declared| Column { name: field.name.to_string(), ..declared.clone() },
            )
        };
        let columns = query.fields().iter().map(column).collect();
        let names = (1..).map(|number| {
            QualifiedName::temporary(&if number == 1 {
                self.name().into()
            } else {
                format!("{} {number}", self.name())
            })
        });
        let name = names
            .into_iter()
            .find(|name| self.visit.catalog.relation(name).is_none())
            .unwrap_or_else(|| QualifiedName::temporary(""));
        let flow = Flow { view: sql::name(&name.name), columns, query: query.clone() };
        self.visit.catalog.put_relation(Relation::of_plan(name, query, Vec::new()));
        flow
    }

    /// Computes the rows now, for several readers.
    pub fn keep(&mut self, flow: Flow) -> Result<Flow> {
        let fields = flow.query.fields();
        let batches = self.platform().keep(self.name(), flow.query, &self.visit.settings)?;
        let kept = self
            .view_of(Query::of(Plan::scan(self.name(), Arc::new(MemoryTable::new(fields, batches))).at(self.span())));
        Ok(Flow { columns: flow.columns, ..kept })
    }

    /// The rows that this component's outputs are drawn from, computed once if several are read.
    pub fn fork(&mut self, flow: Flow) -> Result<Flow> {
        if self.read_outputs().count() > 1 { self.keep(flow) } else { Ok(flow) }
    }

    /// The input of a component that writes it. Its rows also go on to any reader.
    pub fn passing_input(&mut self) -> Result<Flow> {
        let input = self.input();
        if !self.is_read(MAIN) {
            return Ok(input);
        }
        let kept = self.keep(input)?;
        self.visit.flows.insert((self.index, MAIN.into()), kept.clone());
        Ok(kept)
    }

    /// The same rows, counted for each of `conditions` as they pass.
    pub fn counted(&mut self, flow: &Flow, conditions: &[String]) -> Result<(Flow, Counts)> {
        let (query, counts) = Counts::of(
            self.query(&format!("SELECT *, {} FROM {}", sql::list(conditions), flow.view))?,
            conditions.len(),
        );
        Ok((Flow { columns: flow.columns.clone(), ..self.view_of(query) }, counts))
    }

    pub fn output(&mut self, output: &str, text: &str) -> Result<()> {
        let flow = self.view(text)?;
        self.give(output, flow)
    }

    /// An output that several components read is computed once.
    pub fn give(&mut self, output: &str, flow: Flow) -> Result<()> {
        let key = (self.index, output.to_owned());
        let flow = if self.visit.graph.readers.get(&key).is_some_and(|&readers| readers > 1) {
            self.keep(flow)?
        } else {
            flow
        };
        self.visit.flows.insert(key, flow);
        Ok(())
    }
}
