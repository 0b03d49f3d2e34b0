//! Finding every error of some scripts without running them.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use firesteel_catalog::{Catalog, Database, Relation};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{ObjectName, Statement, StatementKind};
use firesteel_grammar::{StatementText, Variable};

use crate::engine::{Engine, guarded};
use crate::script::apply_setting;
use crate::session::State;
use crate::variables::{parse_with, value_of};
use crate::{Script, Session};

/// What is tried in turn for a variable without a value, after its own name. One of them suits most places.
const PLACEHOLDERS: [&str; 4] = ["1", "2000-01-01", "parquet", ""];
/// Deep expressions are dropped by recursion.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// The script may be right, but could not be checked in full.
    Warning,
}

impl Session {
    /// Parses each script, and resolves nothing.
    pub fn check_syntax(&self, scripts: &[Script]) -> Vec<Finding> {
        scripts
            .iter()
            .flat_map(|script| Checker::new(&self.engine, self.state().overlay(), Depth::Syntax).check(script).0)
            .collect()
    }

    /// Compiles each script as a session of its own would, except that it also sees the tables and views which the
    /// others create. No file is written, and this session does not change.
    pub fn check(&self, scripts: &[Script]) -> Vec<Finding> {
        let mut shared = match self.overlay() {
            Ok(state) => state,
            Err(error) => return vec![Finding { severity: Severity::Error, error }],
        };

        let mut checked: Vec<(Vec<Finding>, Created)> = scripts.iter().map(|_| Default::default()).collect();
        let errors =
            |findings: &[Finding]| findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        // A script is first checked alone, so that two may create the same table. Those that fail are checked again
        // among the others' tables, for as long as that helps.
        let mut pending: Vec<_> = (0..scripts.len()).collect();
        let mut errors_before = usize::MAX;
        for round in 0..=scripts.len() {
            let depth = if round == 0 && scripts.len() > 1 { Depth::Provisional } else { Depth::Full };
            // Two rounds settle most folders. Later ones go one by one, so that a long chain of scripts needs few.
            for together in pending.chunks(if round < 2 { pending.len().max(1) } else { 1 }) {
                let results = in_parallel(together, self.engine.runtime.threads(), |index| {
                    let mut state = shared.overlay();
                    checked[index].1.withdraw(&mut state.catalog);
                    let (findings, after) = Checker::new(&self.engine, state, depth).check(&scripts[index]);
                    (findings, checked[index].1.again(&shared.catalog, &after.catalog))
                });
                together.iter().for_each(|&index| checked[index].1.withdraw_relations(&mut shared.catalog));
                for (&index, (findings, created)) in together.iter().zip(results) {
                    created.publish(&mut shared.catalog);
                    checked[index] = (findings, created);
                }
            }
            pending.retain(|&index| errors(&checked[index].0) > 0);
            let errors_now = pending.iter().map(|&index| errors(&checked[index].0)).sum();
            if scripts.len() == 1 || pending.is_empty() || round > 1 && errors_now >= errors_before {
                break;
            }
            errors_before = errors_now;
        }
        checked.into_iter().flat_map(|(findings, _)| findings).collect()
    }
}

/// The results are in the order of `indexes`.
fn in_parallel<T: Send>(indexes: &[usize], threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let take_turns = || -> Vec<_> {
        let claimed = std::iter::from_fn(|| indexes.get(next.fetch_add(1, Ordering::Relaxed)));
        claimed.map(|&index| (index, work(index))).collect()
    };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns).ok();
        let helpers: Vec<_> = (1..threads.min(indexes.len())).filter_map(start).collect();
        let mut results = take_turns();
        results
            .extend(helpers.into_iter().flat_map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// What a script leaves in the catalog for others.
#[derive(Default)]
struct Created {
    databases: Vec<Arc<Database>>,
    relations: Vec<Arc<Relation>>,
}

impl Created {
    /// What the script has created this time. `before` still holds what it created the last time.
    fn again(&self, before: &Catalog, after: &Catalog) -> Self {
        let mut databases = after.databases();
        databases.retain(|database| {
            before.database(&database.name).is_none() || self.databases.iter().any(|own| own.name == database.name)
        });
        let mut relations = after.lasting_relations_not_in(before);
        relations.extend(self.relations.iter().filter_map(|own| after.relation(&own.name)));
        Self { databases, relations }
    }

    fn publish(&self, catalog: &mut Catalog) {
        self.databases.iter().for_each(|database| catalog.put_database((**database).clone()));
        self.relations.iter().for_each(|relation| catalog.put_relation((**relation).clone()));
    }

    fn withdraw_relations(&self, catalog: &mut Catalog) {
        self.relations.iter().for_each(|relation| drop(catalog.remove_relation(&relation.name)));
    }

    /// Lets the script create it all again. A database stays if other scripts have put tables in it.
    fn withdraw(&self, catalog: &mut Catalog) {
        self.withdraw_relations(catalog);
        for database in &self.databases {
            if catalog.relations(Some(&database.name)).is_empty() {
                catalog.remove_database(database);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Syntax,
    /// A script with an error will be checked again, so after one only its definitions matter.
    Provisional,
    Full,
}

struct Checker<'a> {
    engine: &'a Engine,
    state: State,
    depth: Depth,
    findings: Vec<Finding>,
    /// For each variable without a value, how many placeholders have failed it.
    attempts: BTreeMap<String, usize>,
    /// The tables and views whose definitions had errors. That they are then missing is no news.
    undefined: BTreeSet<String>,
}

impl<'a> Checker<'a> {
    fn new(engine: &'a Engine, state: State, depth: Depth) -> Self {
        Self { engine, state, depth, findings: Vec::new(), attempts: BTreeMap::new(), undefined: BTreeSet::new() }
    }

    fn check(mut self, script: &Script) -> (Vec<Finding>, State) {
        script.apply_dialect(&mut self.state.settings);
        script.statements().iter().for_each(|text| self.check_statement(text));
        (self.findings, self.state)
    }

    fn check_statement(&mut self, text: &StatementText<'_>) {
        let mut unset = text.variables();
        unset.retain(|variable| value_of(variable.name, &self.state.settings).is_none());
        for Variable { name, span, .. } in &unset {
            if self.attempts.insert((*name).to_owned(), 0).is_none() {
                let message = format!("The variable ${{{name}}} has no value, so a placeholder stands in for it.");
                self.findings.push(Finding {
                    severity: Severity::Warning,
                    error: Error::new("UNDEFINED_VARIABLE", message).at(*span),
                });
            }
        }
        let mut first_error = None;
        while let Err(error) = guarded(|| self.compile(text)) {
            let error = error.at(text.span());
            let place =
                error.location().map_or(0..0, |location| location.bytes.start as u32..location.bytes.end as u32);
            let mut suspects = unset
                .iter()
                .filter(|variable| variable.span.start < place.end && place.start < variable.span.end)
                .peekable();
            if suspects.peek().is_none() && (first_error.is_none() || error.class() != "PARSE_SYNTAX_ERROR") {
                return self.report(Severity::Error, error, text);
            }
            let first_error = first_error.get_or_insert(error);
            match suspects.find(|variable| self.attempts[variable.name] < PLACEHOLDERS.len()) {
                Some(variable) => *self.attempts.entry(variable.name.to_owned()).or_default() += 1,
                None => return self.report(Severity::Warning, first_error.clone(), text),
            }
        }
    }

    fn parse(&self, text: &StatementText<'_>) -> Result<Statement> {
        let placeholder = |name: &str| match self.attempts.get(name).and_then(|failed| failed.checked_sub(1)) {
            None => Some(name.rsplit(':').next()?.replace(|c: char| !c.is_alphanumeric(), "_")),
            Some(attempt) => Some(PLACEHOLDERS[attempt].to_owned()),
        };
        parse_with(text, &self.state.settings, &placeholder)
    }

    fn compile(&mut self, text: &StatementText<'_>) -> Result<()> {
        let has_failed = self.findings.last().is_some_and(|finding| finding.severity == Severity::Error);
        if self.depth == Depth::Provisional && has_failed && defines_nothing(text) {
            return Ok(());
        }
        let statement = self.parse(text)?;
        if self.depth == Depth::Syntax {
            apply_setting(&statement, &mut self.state.settings);
            return Ok(());
        }
        let queries = self.engine.rehearse(&statement, &mut self.state)?;
        queries.into_iter().try_for_each(|planned| self.engine.compile(planned.query, &self.state.settings).map(drop))
    }

    fn report(&mut self, severity: Severity, error: Error, text: &StatementText<'_>) {
        let name = match self.parse(text).as_ref().map(|statement| &statement.kind) {
            Ok(StatementKind::CreateTable(create)) => last_part(&create.name),
            Ok(StatementKind::CreateView(create)) => last_part(&create.name),
            _ => None,
        };
        let missing = error
            .location()
            .and_then(|location| location.text().rsplit('.').next())
            .map(|name| name.trim_matches('`').to_lowercase());
        let is_known = error.class() == "TABLE_OR_VIEW_NOT_FOUND"
            && missing.is_some_and(|missing| self.undefined.contains(&missing));
        self.undefined.extend(name);
        self.findings.extend((!is_known).then_some(Finding { severity, error }));
    }
}

/// Whether it is a query or an insert, which its first word tells without a parse.
fn defines_nothing(text: &StatementText<'_>) -> bool {
    let first_word = text.text().split_whitespace().next().unwrap_or_default();
    ["SELECT", "WITH", "FROM", "INSERT"].iter().any(|word| word.eq_ignore_ascii_case(first_word))
}

fn last_part(name: &ObjectName) -> Option<String> {
    if let ObjectName::Parts(parts) = name { Some(parts.last()?.text.to_lowercase()) } else { None }
}
