//! What a job asks of the world, carried out or only noted.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Result, Source};
use firesteel_grammar::ast::Statement;
use firesteel_jobs::{Platform, TextFile};
use firesteel_logical::Query;
use firesteel_resolve::{Host, Outcome, Write, apply};
use firesteel_types::Settings;
use firesteel_vector::Batch;

use super::JobOutput;
use super::text_file::{encoding, write_text};
use crate::engine::Engine;
use crate::rehearsal::{Planned, Rehearsal};
use crate::{DataFrame, Script, Session};

type Take<'a> = &'a mut dyn FnMut(JobOutput<'_>) -> Result<()>;

pub(super) struct Working<'a> {
    /// The job's own.
    pub session: &'a Session,
    pub take: RefCell<Take<'a>>,
}

impl Platform for Working<'_> {
    fn runs(&self) -> bool {
        true
    }

    fn apply(&self, statement: &Statement, catalog: &mut Catalog, settings: &mut Settings) -> Result<Outcome> {
        let mut state = self.session.state();
        let mut exchange = |state: &mut crate::session::State| {
            std::mem::swap(&mut state.catalog, catalog);
            std::mem::swap(&mut state.settings, settings);
        };
        exchange(&mut state);
        let outcome = state.apply(statement, &self.session.engine);
        exchange(&mut state);
        outcome
    }

    fn keep(&self, _: &str, query: Query, settings: &Settings) -> Result<Vec<Batch>> {
        self.session.engine.collect(query, settings)
    }

    fn print(&self, component: &str, query: Query, settings: &Settings) -> Result<()> {
        self.session.state().settings = settings.clone();
        let rows = DataFrame::new(self.session, query, Vec::new()).collect()?;
        self.take.borrow_mut()(JobOutput::Rows { component, rows })
    }

    fn write(&self, write: Write, settings: &Settings) -> Result<()> {
        self.session.state().hosted(&self.session.engine, true, |_, _, host| host.write(write, settings))
    }

    fn write_text(&self, _: &str, file: &TextFile, query: Query, settings: &Settings) -> Result<()> {
        write_text(&self.session.engine, file, query, settings)
    }

    fn say(&self, text: &str) -> Result<()> {
        self.take.borrow_mut()(JobOutput::Text(text))
    }

    /// A report that cannot be shown is no reason to fail the job.
    fn report(&self, line: String) {
        let _ = self.take.borrow_mut()(JobOutput::Report(&line));
    }

    fn local_path(&self, location: &str) -> Result<PathBuf> {
        self.session.engine.places.local_path(location)
    }

    fn read(&self, path: &Path) -> Result<Arc<Source>> {
        Ok(Script::read(path)?.source)
    }
}

pub(super) struct Rehearsing<'a> {
    pub engine: &'a Engine,
    pub queries: RefCell<Vec<Planned>>,
}

impl Rehearsing<'_> {
    fn note(&self, planned: Planned, settings: &Settings) -> Result<()> {
        self.engine.compile(planned.query.clone(), settings)?;
        self.queries.borrow_mut().push(planned);
        Ok(())
    }

    fn note_all(&self, host: Rehearsal<'_>, settings: &Settings) -> Result<()> {
        host.into_queries().into_iter().try_for_each(|planned| self.note(planned, settings))
    }
}

impl Platform for Rehearsing<'_> {
    fn runs(&self) -> bool {
        false
    }

    fn apply(&self, statement: &Statement, catalog: &mut Catalog, settings: &mut Settings) -> Result<Outcome> {
        let host = Rehearsal::new(self.engine);
        let outcome = apply(statement, catalog, settings, &host)?;
        self.note_all(host, settings).map(|()| outcome)
    }

    fn keep(&self, component: &str, query: Query, settings: &Settings) -> Result<Vec<Batch>> {
        self.note(Planned { purpose: Some(format!("{component}: keep in memory")), query }, settings)
            .map(|()| Vec::new())
    }

    fn print(&self, component: &str, query: Query, settings: &Settings) -> Result<()> {
        self.note(Planned { purpose: Some(format!("{component}: print")), query }, settings)
    }

    fn write(&self, write: Write, settings: &Settings) -> Result<()> {
        let host = Rehearsal::new(self.engine);
        host.write(write, settings).and_then(|()| self.note_all(host, settings))
    }

    fn write_text(&self, component: &str, file: &TextFile, query: Query, settings: &Settings) -> Result<()> {
        encoding(file)?;
        self.note(Planned { purpose: Some(format!("{component}: write {}", file.path)), query }, settings)
    }

    fn say(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn report(&self, _: String) {}

    fn local_path(&self, location: &str) -> Result<PathBuf> {
        self.engine.places.local_path(location)
    }

    fn read(&self, path: &Path) -> Result<Arc<Source>> {
        Ok(Script::read(path)?.source)
    }
}
