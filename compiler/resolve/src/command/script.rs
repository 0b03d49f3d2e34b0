//! Runs `BEGIN ... END`. Under a host that runs nothing, each branch and loop whose condition is unknown is resolved once.

use std::sync::Arc;

use firesteel_catalog::Variable;
use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{
    self, BinaryOp, Block, ExprKind, HandledCondition, Ident, LoopKind, ScriptStep, ScriptStepKind, StatementKind,
};
use firesteel_logical::{Plan, Query};
use firesteel_physical::MemoryTable;
use firesteel_types::{DataType, Value};

use super::Session;
use crate::Outcome;
use crate::resolver::{At, Local, refuse};

/// Why steps stopped before their end.
enum Jump<'s> {
    Leave(&'s Ident),
    Iterate(&'s Ident),
}

type Flow<'s> = Result<Option<Jump<'s>>>;

struct Script<'r, 'a> {
    session: &'r mut Session<'a>,
    /// Whether the host gives rows, without which a loop may never end.
    runs: bool,
    /// That of the last statement that had one.
    result: Outcome,
}

impl Session<'_> {
    pub(super) fn script(&mut self, block: &Block) -> Result<Outcome> {
        let runs = self.host.runs();
        let mut script = Script { session: self, runs, result: Outcome::Done };
        match script.block(block)? {
            Some(Jump::Leave(label) | Jump::Iterate(label)) => refuse(
                "INVALID_LABEL_USAGE.DOES_NOT_EXIST",
                format!("No enclosing loop is labelled `{}`.", label.text),
                label.span,
            ),
            None => Ok(script.result),
        }
    }
}

impl Script<'_, '_> {
    fn block<'s>(&mut self, block: &'s Block) -> Flow<'s> {
        let outer = self.session.locals.len();
        let flow = self.steps(&block.body, block.label.as_ref()).or_else(|error| self.handle(block, error));
        self.session.locals.truncate(outer);
        Ok(flow?.filter(|jump| !matches!(jump, Jump::Leave(label) if is_labelled(block, label))))
    }

    /// Gives the error to the block's handler that names it most exactly. Every handler is an exit handler.
    fn handle<'s>(&mut self, block: &'s Block, error: Error) -> Flow<'s> {
        let mut best = None;
        let is_ours = matches!(error.class(), "NOT_IMPLEMENTED" | "INTERNAL_ERROR");
        for step in block.body.iter().filter(|_| self.runs && !is_ours) {
            let ScriptStepKind::DeclareHandler { conditions, action, .. } = &step.kind else { continue };
            let exactness = |condition: &HandledCondition| match condition {
                HandledCondition::AnyException => Some(0),
                HandledCondition::Named(name) => {
                    let mut parts = error.class().split('.');
                    name.iter().all(|part| parts.next().is_some_and(|own| part.is(own))).then_some(name.len())
                }
                HandledCondition::SqlState(_) | HandledCondition::NotFound => None,
            };
            let exactness = conditions.iter().filter_map(exactness).max();
            if exactness > best.map(|(exactness, _)| exactness) {
                best = exactness.map(|exactness| (exactness, action));
            }
        }
        best.map_or(Err(error), |(_, action)| self.statement(action, None))
    }

    fn steps<'s>(&mut self, steps: &'s [ScriptStep], label: Option<&Ident>) -> Flow<'s> {
        for step in steps {
            if let Some(jump) = recurse(|| self.step(step, label)).at(step.span)? {
                return Ok(Some(jump));
            }
        }
        Ok(None)
    }

    fn step<'s>(&mut self, step: &'s ScriptStep, label: Option<&Ident>) -> Flow<'s> {
        match &step.kind {
            ScriptStepKind::Statement(statement) => self.statement(statement, label),
            ScriptStepKind::DeclareCondition { .. } => Err(Error::not_implemented("DECLARE CONDITION")),
            ScriptStepKind::DeclareHandler { exits: false, .. } => {
                Err(Error::new("UNSUPPORTED_FEATURE.CONTINUE_EXCEPTION_HANDLER", "A handler must be an EXIT handler."))
            }
            ScriptStepKind::DeclareHandler { conditions, .. }
                if conditions.iter().any(|condition| matches!(condition, HandledCondition::SqlState(_))) =>
            {
                Err(Error::not_implemented("A handler for a SQLSTATE").with_help("Name the error's class instead."))
            }
            ScriptStepKind::DeclareHandler { .. } => Ok(None),
            ScriptStepKind::If { branches, otherwise } => self.choose(None, branches, otherwise),
            ScriptStepKind::Case { operand, branches, otherwise } => self.choose(operand.as_ref(), branches, otherwise),
            ScriptStepKind::Loop { kind: LoopKind::For { row, query }, block } => {
                self.for_each_row(row.as_ref(), query, block)
            }
            ScriptStepKind::Loop { kind, block } => self.repeat(kind, block),
            ScriptStepKind::Leave(label) => Ok(Some(Jump::Leave(label))),
            ScriptStepKind::Iterate(label) => Ok(Some(Jump::Iterate(label))),
        }
    }

    fn statement<'s>(&mut self, statement: &'s ast::Statement, label: Option<&Ident>) -> Flow<'s> {
        match &statement.kind {
            StatementKind::Block(block) => return self.block(block),
            StatementKind::DeclareVariable(declaration) => {
                let (names, variable) = self.session.declared_variables(declaration)?;
                for name in names {
                    let (label, name) = (label.map(|label| label.text.clone()), name[name.len() - 1].text.clone());
                    self.session.locals.push(Local { label, name, variable: variable.clone() });
                }
            }
            _ => match self.session.apply(statement).map_err(|error| self.as_in_spark(statement, error))? {
                Outcome::Done => {}
                // Later statements may change what the query reads, and its errors belong to this one.
                Outcome::Query(query) => {
                    let fields = query.fields();
                    let batches = self.session.host.collect(query, self.session.settings)?.unwrap_or_default();
                    self.result =
                        Outcome::Query(Query::of(Plan::scan("result", Arc::new(MemoryTable::new(fields, batches)))));
                }
                explain => self.result = explain,
            },
        }
        Ok(None)
    }

    /// Spark refuses to change single rows of a table of files, and a handler may be waiting for just that.
    fn as_in_spark(&self, statement: &ast::Statement, error: Error) -> Error {
        let target = match &statement.kind {
            StatementKind::Update(update) => &update.table,
            StatementKind::Delete(delete) => &delete.table,
            StatementKind::Merge(merge) => &merge.target,
            _ => return error,
        };
        let ast::FactorKind::Table { name, .. } = &target.kind else { return error };
        match self.session.named_relation(name).map(|relation| relation.files().unwrap_or_default().format) {
            Ok(format) if matches!(format.as_str(), "delta" | "iceberg") => error,
            Ok(_) => error.with_class("UNSUPPORTED_FEATURE.TABLE_OPERATION"),
            Err(missing) => missing,
        }
    }

    /// `None` if the host runs nothing.
    fn holds(&mut self, condition: &ast::Expr) -> Result<Option<bool>> {
        let mut resolver = self.session.resolver();
        let value = resolver.standalone(condition)?.expr;
        if !matches!(value.data_type, DataType::Boolean | DataType::Null) {
            return refuse("INVALID_BOOLEAN_STATEMENT", "The condition must be a BOOLEAN.", condition.span);
        }
        let value = resolver.cast(value, &DataType::Boolean, CastMode::Implicit)?;
        if self.runs { Ok(self.session.evaluate(value)?.map(|value| value == Value::Boolean(true))) } else { Ok(None) }
    }

    fn choose<'s>(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &'s [(ast::Expr, Vec<ScriptStep>)],
        otherwise: &'s [ScriptStep],
    ) -> Flow<'s> {
        for (when, then) in branches {
            let equals = |left: &ast::Expr| ExprKind::Binary {
                op: BinaryOp::Equal,
                left: Box::new(left.clone()),
                right: Box::new(when.clone()),
            };
            let equality = operand.map(|operand| ast::Expr::new(equals(operand), when.span));
            match self.holds(equality.as_ref().unwrap_or(when))? {
                Some(true) => return self.steps(then, None),
                Some(false) => {}
                None => _ = self.steps(then, None)?,
            }
        }
        Ok(self.steps(otherwise, None)?.filter(|_| self.runs))
    }

    /// One round of a loop's body. `Some` ends the loop, with the jump that goes on outward, if any.
    fn round<'s>(&mut self, block: &'s Block) -> Result<Option<Option<Jump<'s>>>> {
        Ok(match self.steps(&block.body, None)? {
            Some(Jump::Leave(label)) if is_labelled(block, label) => Some(None),
            Some(Jump::Iterate(label)) if is_labelled(block, label) => None,
            jump => jump.map(Some),
        })
    }

    fn repeat<'s>(&mut self, kind: &LoopKind, block: &'s Block) -> Flow<'s> {
        loop {
            if let LoopKind::While(condition) = kind
                && self.holds(condition)? == Some(false)
            {
                return Ok(None);
            }
            if let Some(jump) = self.round(block)? {
                return Ok(jump);
            }
            let is_done = matches!(kind, LoopKind::RepeatUntil(condition) if self.holds(condition)? == Some(true));
            if is_done || !self.runs {
                return Ok(None);
            }
        }
    }

    fn for_each_row<'s>(&mut self, label: Option<&Ident>, query: &ast::Query, block: &'s Block) -> Flow<'s> {
        let query = self.session.resolver().query(query)?.into_query();
        let (fields, outer) = (query.fields(), self.session.locals.len());
        for row in self.session.rows(query)?.unwrap_or_else(|| vec![vec![Value::Null; fields.len()]]) {
            self.session.locals.extend(fields.iter().zip(row).map(|(field, value)| Local {
                label: label.map(|label| label.text.clone()),
                name: field.name.clone(),
                variable: Variable {
                    data_type: field.data_type.clone(),
                    value: Some(value),
                    default: Some(Value::Null),
                },
            }));
            let ended = self.round(block);
            self.session.locals.truncate(outer);
            if let Some(jump) = ended? {
                return Ok(jump);
            }
        }
        Ok(None)
    }
}

fn is_labelled(block: &Block, label: &Ident) -> bool {
    block.label.as_ref().is_some_and(|own| own.is(&label.text))
}
