//! Visiting a job's subjobs in the order of their triggers.
//!
//! A subjob is compiled when its turn comes, since its settings can depend on what earlier ones counted. A platform that
//! does not run is shown every subjob once, and all errors are gathered.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Source};
use firesteel_job_grammar::Node;
use firesteel_types::Settings;

use crate::Platform;
use crate::components::in_job_terms;
use crate::counter::Counts;
use crate::graph::{Graph, Output};
use crate::java::Typed;
use crate::job::{Framework, Job};
use crate::step::{Flow, Step};

/// What the caller of a job chooses.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// The name of one of the job's contexts.
    pub context: Option<String>,
    pub parameters: Vec<(String, String)>,
    /// Makes random expressions give the same values on every run.
    pub seed: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

/// Compiles the job, and hands its work to `platform`. `catalog` and `settings` become the job's own.
pub fn visit(
    job: &Job,
    arguments: &Arguments,
    platform: &dyn Platform,
    catalog: Catalog,
    settings: Settings,
) -> Findings {
    let seeds = Cell::new(arguments.seed.unwrap_or_else(|| fastrand::u64(..)));
    visit_within(job, arguments, Caller { platform, jobs: Vec::new(), seeds: &seeds }, catalog, settings)
}

/// What a job shares with those that it starts.
#[derive(Clone)]
pub(crate) struct Caller<'a> {
    pub platform: &'a dyn Platform,
    /// Those that are under way.
    pub jobs: Vec<PathBuf>,
    pub seeds: &'a Cell<u64>,
}

pub(crate) struct Visit<'a> {
    pub job: &'a Job,
    pub graph: &'a Graph<'a>,
    pub caller: Caller<'a>,
    /// Holds a view for each flow.
    pub catalog: Catalog,
    /// What users' queries see: the session's tables, and a view for each link that has fed one.
    pub user_catalog: Catalog,
    /// The user's. The queries that components write have [`Self::own_settings`].
    pub settings: Settings,
    /// By the names that Java knows them by, such as `context.day`.
    pub variables: BTreeMap<String, Typed>,
    /// Talend's `globalMap`.
    pub globals: BTreeMap<String, Typed>,
    /// The names given to `Numeric.sequence`.
    pub sequences: std::cell::RefCell<BTreeSet<String>>,
    pub flows: BTreeMap<Output, Flow>,
    /// The rows that tHashOutput and its like hold, by component.
    pub kept: BTreeMap<String, Flow>,
    /// What the current subjob has to do once its rows have all passed.
    pub epilogue: Vec<Epilogue<'a>>,
    /// For a component that iterates, the globals of each round.
    pub rounds: BTreeMap<usize, Vec<Vec<(String, Typed)>>>,
    pub statistics: Vec<Statistic>,
    /// Some component before this one writes files, or may.
    pub has_written: bool,
    pub findings: Findings,
    /// Keeps the spans of queries and other files alive.
    pub sources: Vec<Arc<Source>>,
}

type Epilogue<'a> = Box<dyn FnOnce(&mut Visit<'_>) + 'a>;

pub(crate) struct Statistic {
    pub component: String,
    pub rows: Option<Counts>,
    /// Those of its subjob, whose components run as one pipeline.
    pub milliseconds: u128,
    pub succeeded: bool,
}

pub(crate) fn visit_within(
    job: &Job,
    arguments: &Arguments,
    mut caller: Caller<'_>,
    catalog: Catalog,
    settings: Settings,
) -> Findings {
    let mut findings = Findings { errors: job.errors.clone(), warnings: Vec::new() };
    let graph = match Graph::of(job) {
        Ok(graph) => graph,
        Err(errors) => return Findings { errors: [findings.errors, errors].concat(), ..findings },
    };
    if job.framework == Framework::Streaming {
        findings.errors.push(
            Error::not_implemented("A streaming job").at(job
                .document
                .get("framework")
                .map(|node| node.span)
                .unwrap_or_default()),
        );
        return findings;
    }
    caller.jobs.push(job.path.canonicalize().unwrap_or_else(|_| job.path.clone()));
    let mut visit = Visit {
        job,
        graph: &graph,
        caller,
        user_catalog: catalog.new_session(),
        catalog,
        settings,
        variables: BTreeMap::new(),
        globals: BTreeMap::new(),
        sequences: Default::default(),
        flows: BTreeMap::new(),
        kept: BTreeMap::new(),
        epilogue: Vec::new(),
        rounds: BTreeMap::new(),
        statistics: Vec::new(),
        has_written: false,
        findings,
        sources: Vec::new(),
    };
    match visit.enter_context(arguments) {
        Ok(()) => visit.all_subjobs(),
        Err(error) => visit.findings.errors.push(error),
    }
    visit.findings
}

impl Visit<'_> {
    pub fn runs(&self) -> bool {
        self.caller.platform.runs()
    }

    /// A failure ends the job, but for its tPostjob and tStatCatcher.
    fn all_subjobs(&mut self) {
        let (graph, job, start) = (self.graph, self.job, Instant::now());
        let phase = |&subjob: &usize| {
            let has = |kind| graph.subjobs[subjob].iter().any(|&component| job.components[component].is(kind));
            [("tPrejob", 0), ("tPostjob", 2), ("tStatCatcher", 3)]
                .into_iter()
                .find(|&(kind, _)| has(kind))
                .map_or(1, |(_, phase)| phase)
        };
        let mut roots: Vec<usize> = (0..graph.subjobs.len())
            .filter(|&subjob| graph.triggers.iter().all(|trigger| trigger.subjob != subjob))
            .collect();
        roots.sort_by_key(phase);
        for root in roots {
            let succeeded = self.findings.errors.is_empty();
            if phase(&root) == 3 && self.statistics.iter().all(|statistic| !statistic.component.is_empty()) {
                self.statistics.push(Statistic {
                    component: String::new(),
                    rows: None,
                    milliseconds: start.elapsed().as_millis(),
                    succeeded,
                });
            }
            if succeeded || phase(&root) >= 2 || !self.runs() {
                self.subjob(root);
            }
        }
    }

    /// Gives whether it, and all that it triggers, succeeded.
    fn subjob(&mut self, subjob: usize) -> bool {
        let (members, start, measured) = (&self.graph.subjobs[subjob], Instant::now(), self.statistics.len());
        let mut failed = None;
        for &component in members {
            let compiled = Step::compile(self, component);
            let names = self.job.components[component].kind.map_or(&[][..], |kind| kind.names);
            self.has_written |= names.iter().any(|name| name.contains("Output") || *name == "tRunJob");
            if let Err(error) = compiled {
                let lacks_files = matches!(error.class(), "PATH_NOT_FOUND" | "UNABLE_TO_INFER_SCHEMA");
                if !self.runs()
                    && lacks_files
                    && (self.has_written || !self.rounds.is_empty())
                    && names.iter().any(|name| name.contains("Input"))
                {
                    let error = error.with_help(
                        "The job may yet write or find these files, so what reads them is compiled only then.",
                    );
                    self.findings.warnings.push(error.at(self.job.components[component].span));
                    continue;
                }
                let error = in_job_terms(error, members.iter().map(|&member| &self.job.components[member]));
                self.findings.errors.push(error.at(self.job.components[component].span));
                failed = Some(component);
                if self.runs() {
                    break;
                }
            }
        }
        self.flows.clear();
        for statistic in &mut self.statistics[measured..] {
            (statistic.milliseconds, statistic.succeeded) = (start.elapsed().as_millis(), failed.is_none());
        }
        for finish in std::mem::take(&mut self.epilogue) {
            if self.runs() && failed.is_none() {
                finish(self);
            }
        }
        let mut succeeded = failed.is_none();
        for event in ["iterate", "component_ok", "if", "subjob_ok", "component_error", "subjob_error"] {
            for trigger in
                self.graph.triggers.iter().filter(|trigger| trigger.event == event && members.contains(&trigger.from))
            {
                let fires = match event {
                    "component_error" => failed == Some(trigger.from),
                    "subjob_error" => failed.is_some(),
                    _ => succeeded,
                };
                if fires || !self.runs() {
                    succeeded &= firesteel_diagnostic::recurse(|| {
                        self.fire(trigger.from, event, trigger.condition, trigger.subjob)
                    });
                }
            }
        }
        succeeded
    }

    fn fire(&mut self, from: usize, event: &str, condition: Option<&Node>, subjob: usize) -> bool {
        match condition.map(|condition| self.holds(condition)).transpose() {
            Ok(Some(false)) if self.runs() => true,
            Ok(_) if event != "iterate" || !self.runs() => self.subjob(subjob),
            Ok(_) => self.rounds.get(&from).cloned().unwrap_or_default().into_iter().all(|globals| {
                self.globals.extend(globals);
                self.subjob(subjob)
            }),
            Err(error) => {
                self.findings.errors.push(error);
                false
            }
        }
    }
}
