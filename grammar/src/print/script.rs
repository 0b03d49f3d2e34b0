//! Blocks and control flow.

use firesteel_diagnostic::recurse;

use super::{After, Dotted, Joined, Line, Print, Printer, Text, put, text};
use crate::ast::*;

/// Each step on a line of its own, one level in, and then a new line for the keyword that follows.
struct Steps<'a>(&'a [ScriptStep]);

impl Print for Steps<'_> {
    fn print(&self, out: &mut Printer) {
        let indent = out.indent;
        out.indent = indent.map(|indent| indent + 1);
        self.0.iter().for_each(|step| recurse(|| put!(out, Line, step.kind, ";")));
        out.indent = indent;
        put!(out, Line);
    }
}

fn label(block: &Block) -> impl Print {
    block.label.as_ref().map(|label| (label, ": "))
}

fn otherwise(steps: &[ScriptStep]) -> impl Print {
    (!steps.is_empty()).then_some(("ELSE", Steps(steps)))
}

impl Print for Block {
    fn print(&self, out: &mut Printer) {
        put!(out, label(self), "BEGIN", Steps(&self.body), "END");
    }
}

impl Print for ScriptStepKind {
    fn print(&self, out: &mut Printer) {
        let branches = |separator, branches| {
            Joined(
                separator,
                <[(Expr, Vec<ScriptStep>)]>::iter(branches).map(|(when, then)| (when, " THEN", Steps(then))),
            )
        };
        match self {
            Self::Statement(statement) => put!(out, statement),
            Self::DeclareCondition { name, sql_state } => {
                put!(out, "DECLARE ", name, " CONDITION", After(" FOR SQLSTATE ", text(sql_state)))
            }
            Self::DeclareHandler { exits, conditions, action } => {
                put!(
                    out,
                    "DECLARE ",
                    if *exits { "EXIT" } else { "CONTINUE" },
                    " HANDLER FOR ",
                    conditions,
                    " ",
                    action
                );
            }
            Self::If { branches: all, otherwise: rest } => {
                put!(out, "IF ", branches("ELSEIF ", all), otherwise(rest), "END IF")
            }
            Self::Case { operand, branches: all, otherwise: rest } => {
                put!(out, "CASE", After(" ", operand), " WHEN ", branches("WHEN ", all), otherwise(rest), "END CASE");
            }
            Self::Loop { kind, block } => {
                let body = Steps(&block.body);
                put!(out, label(block));
                match kind {
                    LoopKind::Forever => put!(out, "LOOP", body, "END LOOP"),
                    LoopKind::While(condition) => put!(out, "WHILE ", condition, " DO", body, "END WHILE"),
                    LoopKind::RepeatUntil(condition) => put!(out, "REPEAT", body, "UNTIL ", condition, " END REPEAT"),
                    LoopKind::For { row, query } => {
                        put!(out, "FOR ", row.as_ref().map(|row| (row, " AS ")), query, " DO", body, "END FOR")
                    }
                }
            }
            Self::Leave(label) => put!(out, "LEAVE ", label),
            Self::Iterate(label) => put!(out, "ITERATE ", label),
        }
    }
}

impl Print for HandledCondition {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::SqlState(state) => put!(out, "SQLSTATE ", Text(state)),
            Self::AnyException => put!(out, "SQLEXCEPTION"),
            Self::NotFound => put!(out, "NOT FOUND"),
            Self::Named(name) => put!(out, Dotted(name)),
        }
    }
}
