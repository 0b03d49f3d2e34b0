//! Running, checking and explaining component jobs.

mod platform;
mod rules;
mod text_file;

use std::cell::RefCell;
use std::path::Path;

use firesteel_diagnostic::{Error, Result};
pub use firesteel_jobs::{Arguments as JobArguments, component_reference, json_schema};
use firesteel_jobs::{Findings, visit};

use self::platform::{Rehearsing, Working};
pub use self::rules::refresh_rules;
use crate::engine::guarded;
use crate::rehearsal::Planned;
use crate::{Finding, Rows, Script, Session, Severity, Stage};

/// A graph of components, from a `.yaml`, `.item` or `.jobscript` file.
pub struct Job(firesteel_jobs::Job);

/// What a running job has for its user.
pub enum JobOutput<'a> {
    /// The rows of a tLogRow.
    Rows { component: &'a str, rows: Rows },
    /// What Java code prints.
    Text(&'a str),
    /// A warning, or the counts of a rule.
    Report(&'a str),
}

impl Job {
    /// Whether the file's extension is that of a job.
    pub fn is_named(path: &Path) -> bool {
        firesteel_jobs::is_job_file(path)
    }

    /// `None` if the file is something else with a job's extension, such as a rule library or a Talend routine.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let source = Script::read(&path)?.source;
        Ok(guarded(|| firesteel_jobs::Job::parse(source, path.as_ref()))?.map(Self))
    }
}

impl Session {
    /// Runs a job, in a session of its own over the same tables.
    ///
    /// Nothing runs unless all of it compiles, and then all that does not is returned.
    pub fn run_job(
        &self,
        job: &Job,
        arguments: &JobArguments,
        mut take: impl FnMut(JobOutput<'_>) -> Result<()>,
    ) -> Result<(), Vec<Error>> {
        let (findings, _) = self.rehearse_job(job, arguments);
        self.engine.warnings.take();
        if !findings.errors.is_empty() {
            return Err(findings.errors);
        }
        findings
            .warnings
            .iter()
            .filter(|warning| !matches!(warning.class(), "PATH_NOT_FOUND" | "UNABLE_TO_INFER_SCHEMA"))
            .try_for_each(|warning| take(JobOutput::Report(&warning.render_as_warning(false))))
            .map_err(|error| vec![error])?;
        self.engine.places.protect_script(job.0.path());
        let (own, settings) = (self.new_session(), self.state().settings.clone());
        let catalog = own.state().catalog.new_session();
        let platform = Working { session: &own, take: RefCell::new(&mut take) };
        let errors = guarded(|| Ok(visit(&job.0, arguments, &platform, catalog, settings).errors))
            .unwrap_or_else(|error| vec![error]);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// Compiles a job. No file is written, and no row is read but to infer columns that are not declared.
    pub fn check_job(&self, job: &Job, arguments: &JobArguments) -> Vec<Finding> {
        let (Findings { errors, warnings }, _) = self.rehearse_job(job, arguments);
        let findings = |severity, errors: Vec<Error>| errors.into_iter().map(move |error| Finding { severity, error });
        findings(Severity::Error, errors).chain(findings(Severity::Warning, warnings)).collect()
    }

    /// The plan of each thing that the job prints, writes or keeps, at the given stages.
    pub fn explain_job(&self, job: &Job, arguments: &JobArguments, stages: &[Stage]) -> Result<String, Vec<Error>> {
        let (findings, queries) = self.rehearse_job(job, arguments);
        if !findings.errors.is_empty() {
            return Err(findings.errors);
        }
        let settings = self.state().settings.clone();
        let explain = |Planned { purpose, query }| {
            Ok(format!(
                "-- {}\n{}",
                purpose.unwrap_or_default(),
                guarded(|| self.engine.explain_query(query, stages, &settings))?
            ))
        };
        Ok(queries.into_iter().map(explain).collect::<Result<Vec<_>>>().map_err(|error| vec![error])?.join("\n"))
    }

    fn rehearse_job(&self, job: &Job, arguments: &JobArguments) -> (Findings, Vec<Planned>) {
        let platform = Rehearsing { engine: &self.engine, queries: RefCell::default() };
        let findings = guarded(|| {
            let state = self.overlay()?;
            Ok(visit(&job.0, arguments, &platform, state.catalog.new_session(), state.settings))
        });
        (
            findings.unwrap_or_else(|error| Findings { errors: vec![error], warnings: Vec::new() }),
            platform.queries.into_inner(),
        )
    }
}
