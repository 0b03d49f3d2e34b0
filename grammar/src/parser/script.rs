//! SQL scripting: blocks and control flow.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::*;
use crate::token::Kind::{self, *};

impl Parser<'_> {
    pub(super) fn block_statement(&mut self) -> Result<Statement> {
        let start = self.position;
        let label = self.label()?;
        self.expect(BEGIN)?;
        self.eat_all(&[NOT, ATOMIC]);
        let body = self.script_steps()?;
        let block = self.end_block(&[END], label, body)?;
        Ok(Statement { kind: StatementKind::Block(Box::new(block)), span: self.span_from(start) })
    }

    fn label(&mut self) -> Result<Option<Ident>> {
        if self.nth(1) != Colon || !matches!(self.nth(2), BEGIN | WHILE | REPEAT | LOOP | FOR) {
            return Ok(None);
        }
        let label = self.word()?;
        self.advance();
        Ok(Some(label))
    }

    fn end_block(&mut self, keywords: &[Kind], label: Option<Ident>, body: Vec<ScriptStep>) -> Result<Block> {
        self.expect_all(keywords)?;
        let start = self.position;
        if self.peek().is_name() {
            match (&label, self.word()?) {
                (Some(label), end) if label.is(&end.text) => {}
                (Some(_), _) => return self.refuse(start, "LABELS_MISMATCH", "This label differs from the first."),
                (None, _) => return self.refuse(start, "END_LABEL_WITHOUT_BEGIN_LABEL", "Nothing opens this label."),
            }
        }
        Ok(Block { label, body })
    }

    fn script_steps(&mut self) -> Result<Vec<ScriptStep>> {
        let mut steps = vec![];
        while !matches!(self.peek(), END | ELSE | ELSEIF | WHEN | UNTIL | End) {
            let start = self.position;
            let kind = self.nested(Self::script_step)?;
            steps.push(ScriptStep { kind, span: self.span_from(start) });
            self.expect(Semicolon)?;
        }
        Ok(steps)
    }

    fn script_step(&mut self) -> Result<ScriptStepKind> {
        let first = if self.nth(1) == Colon { self.nth(2) } else { self.peek() };
        match first {
            WHILE | REPEAT | LOOP | FOR => self.script_loop(),
            IF => {
                let branches = self.script_branches(IF, ELSEIF)?;
                let otherwise = self.after(&[ELSE], Self::script_steps)?.unwrap_or_default();
                self.expect_all(&[END, IF]).map(|()| ScriptStepKind::If { branches, otherwise })
            }
            CASE => {
                self.advance();
                let operand = if self.at(WHEN) { None } else { Some(self.expr()?) };
                let branches = self.script_branches(WHEN, WHEN)?;
                let otherwise = self.after(&[ELSE], Self::script_steps)?.unwrap_or_default();
                self.expect_all(&[END, CASE]).map(|()| ScriptStepKind::Case { operand, branches, otherwise })
            }
            LEAVE if self.eat(LEAVE) => self.ident().map(ScriptStepKind::Leave),
            ITERATE if self.eat(ITERATE) => self.ident().map(ScriptStepKind::Iterate),
            DECLARE if self.nth(2) == HANDLER => self.declare_handler(),
            DECLARE if self.nth(2) == CONDITION => {
                self.advance();
                let name = self.ident()?;
                self.advance();
                Ok(ScriptStepKind::DeclareCondition { name, sql_state: self.after(&[FOR, SQLSTATE], Self::sql_state)? })
            }
            _ => self.statement_in_script().map(ScriptStepKind::Statement),
        }
    }

    /// Within a block, a bare `SET` sets a variable.
    fn statement_in_script(&mut self) -> Result<Statement> {
        let start = self.position;
        if self.at(BEGIN) || self.nth(1) == Colon && self.nth(2) == BEGIN {
            return self.block_statement();
        }
        let has_form = matches!(self.nth(1), VAR | VARIABLE | TIME | CATALOG) && self.nth(2) != Equal;
        if !has_form && self.eat(SET) {
            return Ok(Statement { kind: self.set_variables()?, span: self.span_from(start) });
        }
        self.statement()
    }

    fn script_branches(&mut self, first: Kind, next: Kind) -> Result<Vec<(Expr, Vec<ScriptStep>)>> {
        self.expect(first)?;
        let mut branches = vec![];
        while branches.is_empty() || self.eat(next) {
            let condition = self.expr()?;
            self.expect(THEN)?;
            branches.push((condition, self.script_steps()?));
        }
        Ok(branches)
    }

    fn script_loop(&mut self) -> Result<ScriptStepKind> {
        let label = self.label()?;
        let keyword = self.advance();
        let mut kind = match keyword {
            WHILE => LoopKind::While(self.expr()?),
            FOR => {
                let row = if self.nth(1) == AS { Some(self.ident()?) } else { None };
                self.eat(AS);
                LoopKind::For { row, query: self.query()? }
            }
            _ => LoopKind::Forever,
        };
        if matches!(keyword, WHILE | FOR) {
            self.expect(DO)?;
        }
        let body = self.script_steps()?;
        if keyword == REPEAT {
            self.expect(UNTIL)?;
            kind = LoopKind::RepeatUntil(self.expr()?);
        }
        Ok(ScriptStepKind::Loop { kind, block: self.end_block(&[END, keyword], label, body)? })
    }

    fn declare_handler(&mut self) -> Result<ScriptStepKind> {
        self.advance();
        let exits = !self.eat(CONTINUE);
        self.expect_all(if exits { &[EXIT, HANDLER, FOR] } else { &[HANDLER, FOR] })?;
        let conditions = self.list(|parser| {
            Ok(match parser.peek() {
                _ if parser.eat(SQLSTATE) => HandledCondition::SqlState(parser.sql_state()?),
                _ if parser.eat(SQLEXCEPTION) => HandledCondition::AnyException,
                _ if parser.eat_all(&[NOT, FOUND]) => HandledCondition::NotFound,
                _ => HandledCondition::Named(parser.name()?),
            })
        })?;
        Ok(ScriptStepKind::DeclareHandler { exits, conditions, action: Box::new(self.statement_in_script()?) })
    }

    fn sql_state(&mut self) -> Result<String> {
        self.eat(VALUE);
        self.string()
    }
}
