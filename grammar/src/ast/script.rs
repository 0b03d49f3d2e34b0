//! SQL scripting: `BEGIN ... END` and the control flow within it.

use firesteel_diagnostic::Span;

use super::{Expr, Ident, Name, Query, Statement};

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub label: Option<Ident>,
    pub body: Vec<ScriptStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScriptStep {
    pub kind: ScriptStepKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScriptStepKind {
    /// A nested block too.
    Statement(Statement),
    DeclareCondition {
        name: Ident,
        sql_state: Option<String>,
    },
    DeclareHandler {
        exits: bool,
        conditions: Vec<HandledCondition>,
        action: Box<Statement>,
    },
    If {
        branches: Vec<(Expr, Vec<ScriptStep>)>,
        otherwise: Vec<ScriptStep>,
    },
    Case {
        operand: Option<Expr>,
        branches: Vec<(Expr, Vec<ScriptStep>)>,
        otherwise: Vec<ScriptStep>,
    },
    Loop {
        kind: LoopKind,
        block: Block,
    },
    Leave(Ident),
    Iterate(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopKind {
    Forever,
    While(Expr),
    RepeatUntil(Expr),
    For { row: Option<Ident>, query: Query },
}

#[derive(Clone, Debug, PartialEq)]
pub enum HandledCondition {
    SqlState(String),
    AnyException,
    NotFound,
    Named(Name),
}
