//! A script's plans, without running it.

use firesteel_diagnostic::Result;
use firesteel_explain::{logical_plan, physical_plan};
use firesteel_grammar::ast::{ExplainMode, Statement};
use firesteel_logical::Query;
use firesteel_resolve::{Outcome, apply};
use firesteel_types::Settings;

use crate::engine::{Engine, guarded};
use crate::rehearsal::{Planned, Rehearsal};
use crate::script::apply_setting;
use crate::session::State;
use crate::variables::parse;
use crate::{Script, Session};

const MAX_HEADING_CHARACTERS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Stage {
    /// The statement as the parser understood it, with variables substituted.
    Parsed,
    /// With names and types resolved; and again once views, CTEs and SQL functions are rewritten away.
    Analyzed,
    /// After the optimizer's rules.
    Optimized,
    /// The pipelines that run.
    Physical,
}

impl Stage {
    pub const ALL: [Self; 4] = [Self::Parsed, Self::Analyzed, Self::Optimized, Self::Physical];
}

impl Session {
    /// The plans of each statement at the given stages. No file is written, and the session does not change.
    pub fn explain(&self, script: &Script, stages: &[Stage]) -> Result<String> {
        let mut state = self.overlay()?;
        script.apply_dialect(&mut state.settings);
        let (statements, mut parts) = (script.statements(), Vec::new());
        for text in &statements {
            let explain = || self.engine.explain(&parse(text, &state.settings)?, stages, &mut state);
            let plans = guarded(explain).map_err(|error| error.at(text.span()))?;
            if statements.len() == 1 {
                return Ok(plans);
            }
            let words: Vec<_> = text.text().split_whitespace().take(MAX_HEADING_CHARACTERS).collect();
            let mut heading = words.join(" ");
            if let Some((end, _)) = heading.char_indices().nth(MAX_HEADING_CHARACTERS) {
                heading.replace_range(end.., "...");
            }
            parts.push(format!("-- {heading}\n{plans}"));
        }
        Ok(parts.join("\n"))
    }

    /// A session that has what `script` would define, for checking and explaining others. No file is written, and it runs nothing.
    pub fn after(&self, script: &Script) -> Result<Self> {
        let mut state = self.overlay()?;
        for text in script.statements() {
            guarded(|| self.engine.rehearse(&parse(&text, &state.settings)?, &mut state))
                .map_err(|error| error.at(text.span()))?;
        }
        Ok(self.with_state(state))
    }

    /// The text of the `EXPLAIN` statement.
    pub(crate) fn explain_statement(&self, statement: &Statement, mode: ExplainMode) -> Result<String> {
        let stages = match mode {
            ExplainMode::Extended => &Stage::ALL[..],
            ExplainMode::Cost => &Stage::ALL[2..],
            ExplainMode::Simple | ExplainMode::Formatted | ExplainMode::Codegen => &[Stage::Physical],
        };
        let mut state = self.overlay()?;
        guarded(|| self.engine.explain(statement, stages, &mut state))
    }
}

impl Engine {
    /// Applies a statement to `state` without touching files, and returns the queries that it would run.
    pub(crate) fn rehearse(&self, statement: &Statement, state: &mut State) -> Result<Vec<Planned>> {
        let host = Rehearsal::new(self);
        let outcome = apply(statement, &mut state.catalog, &mut state.settings, &host);
        let outcome = state.catalog.check_lookups().and(outcome)?;
        let mut queries = host.into_queries();
        match outcome {
            Outcome::Done => {}
            Outcome::Query(query) => queries.push(Planned { purpose: None, query }),
            Outcome::Explain { statement, .. } => queries.extend(self.rehearse(&statement, &mut state.overlay())?),
        }
        Ok(queries)
    }

    fn explain(&self, statement: &Statement, stages: &[Stage], state: &mut State) -> Result<String> {
        let mut text = String::new();
        if stages.contains(&Stage::Parsed) {
            text += &format!("== Parsed ==\n{statement:#}\n");
        }
        if stages == [Stage::Parsed] {
            // Only a setting can change how what follows is parsed.
            apply_setting(statement, &mut state.settings);
            return Ok(text);
        }
        for Planned { purpose, query } in self.rehearse(statement, state)? {
            text.extend(purpose.map(|purpose| format!("{purpose}:\n")));
            text += &self.explain_query(query, stages, &state.settings)?;
        }
        Ok(text)
    }

    pub(crate) fn explain_query(&self, mut query: Query, stages: &[Stage], settings: &Settings) -> Result<String> {
        let mut text = String::new();
        let analyzed = stages.contains(&Stage::Analyzed).then(|| logical_plan(&query, settings));
        firesteel_optimizer::rewrite(&mut query);
        if let Some(analyzed) = analyzed {
            text += &format!("== Analyzed ==\n{analyzed}");
            let rewritten = Some(logical_plan(&query, settings)).filter(|rewritten| *rewritten != analyzed);
            text.extend(rewritten.map(|rewritten| format!("== Rewritten ==\n{rewritten}")));
        }
        if stages.iter().any(|&stage| stage >= Stage::Optimized) {
            self.optimize(&mut query, settings)?;
        }
        if stages.contains(&Stage::Optimized) {
            text += &format!("== Optimized ==\n{}", logical_plan(&query, settings));
        }
        if stages.contains(&Stage::Physical) {
            text += &format!("== Physical ==\n{}", physical_plan(&firesteel_lower::lower(&query)?, settings));
        }
        Ok(text)
    }
}
