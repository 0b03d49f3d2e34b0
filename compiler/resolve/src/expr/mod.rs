//! Expressions: their types, their implicit casts and the names that Spark gives to their columns.

mod aggregate;
mod bind;
mod call;
mod column;
mod generator;
mod java;
mod literal;
mod predicate;
mod same;
mod sql_function;
mod star;
mod subquery;
mod window;
mod window_frame;

use std::sync::Arc;

pub(crate) use column::{UNRESOLVED, session_variable_name, unresolved_column};
use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, BinaryOp, ExprKind, UnaryOp};
use firesteel_logical::{Expr, SortKey, SortOrder};
use firesteel_types::{DataType, Value};
pub(crate) use generator::{GENERATORS, Generator, Site, is_generator};
pub(crate) use java::Callee;
pub(crate) use same::same_expr;
pub(crate) use window::WINDOW_FUNCTIONS;

use self::bind::{must_be_shared, share};
use crate::frame::Clause;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Scope};
use crate::types::data_type;

/// Where a generated column name is cut off. Some forms repeat an operand, so names could grow exponentially.
const MAX_TEXT_BYTES: usize = 1 << 16;

/// A resolved expression, with what is needed to name it.
#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub expr: Expr,
    /// How it reads inside a generated column name.
    pub text: String,
    pub label: Label,
}

/// The name that an expression has of itself.
#[derive(Clone, Debug)]
pub(crate) enum Label {
    None,
    /// A column of the input, as the user spelt it.
    Input(Binding),
    /// An outer reference, a lateral alias, a parameter, a variable or a path within a `VARIANT`.
    Reference(Arc<str>),
    /// The last part of `s.a`, or an alias. It names a result column and a field of `struct(...)`.
    Path(Arc<str>),
    /// The last part of `f(x).a`, which names only a field of `struct(...)`.
    Field(Arc<str>),
    /// The cast of a column, which names only a result column.
    Cast(Arc<str>),
}

impl Typed {
    pub fn new(expr: Expr, text: impl Into<String>) -> Self {
        Self { expr, text: text.into(), label: Label::None }
    }

    pub fn labelled(self, label: Label) -> Self {
        Self { label, ..self }
    }

    /// What its result column is called, unless that is its text.
    pub fn column_name(&self) -> Option<&Arc<str>> {
        match &self.label {
            Label::Input(binding) => Some(binding.name()),
            Label::Reference(name) | Label::Path(name) | Label::Cast(name) => Some(name),
            Label::None | Label::Field(_) => None,
        }
    }

    fn field_name(&self) -> Option<&Arc<str>> {
        match &self.label {
            Label::Field(name) => Some(name),
            Label::Cast(_) => None,
            _ => self.column_name(),
        }
    }
}

/// For expressions that the resolver makes up.
impl From<Expr> for Typed {
    fn from(expr: Expr) -> Self {
        Self::new(expr, "")
    }
}

impl Resolver<'_> {
    pub fn expr(&mut self, written: &ast::Expr) -> Result<Typed> {
        let mut typed = recurse(|| self.expr_kind(written)).at(written.span)?;
        typed.expr.span = written.span;
        typed.text.truncate(typed.text.floor_char_boundary(MAX_TEXT_BYTES));
        Ok(typed)
    }

    fn expr_kind(&mut self, written: &ast::Expr) -> Result<Typed> {
        let span = written.span;
        match &written.kind {
            ExprKind::Literal(literal) => self.literal(literal, span),
            ExprKind::Column(name) => self.column(name),
            ExprKind::ComputedColumn(text) => self.computed_name(text).and_then(|name| self.column(&name)),
            ExprKind::Star(_) => refuse("INVALID_USAGE_OF_STAR_OR_REGEX", "* cannot stand here.", span),
            ExprKind::Parameter(name) => {
                let value = name.as_ref().and_then(|name| self.settings.get(&format!("hivevar:{}", name.text)));
                let error = || Error::new("UNBOUND_SQL_PARAMETER", "This parameter was given no value.");
                value.map(|value| self.string(value)).ok_or_else(error)
            }
            ExprKind::Field { base, field } => self.expr(base).and_then(|base| self.field(base, field)),
            ExprKind::Subscript { base, index } => {
                let operands = vec![self.expr(base)?, self.expr(index)?];
                self.subscript(operands, span)
            }
            ExprKind::VariantPath { base, path } => self.variant_path(base, path, span),
            ExprKind::Unary { op, operand } => {
                let name = match op {
                    UnaryOp::Not => "not",
                    UnaryOp::Minus => "-",
                    UnaryOp::Plus => "+",
                    UnaryOp::BitNot => "~",
                };
                self.expr(operand).and_then(|operand| self.bind(name, vec![operand], span))
            }
            ExprKind::Binary { op, left, right } => {
                let mut operands = vec![self.expr(left)?, self.expr(right)?];
                if op.is_comparison() {
                    self.pad_chars(&mut operands)?;
                }
                self.bind(if *op == BinaryOp::Concat { "concat" } else { op.symbol() }, operands, span)
            }
            ExprKind::And(operands) => self.connective("and", operands),
            ExprKind::Or(operands) => self.connective("or", operands),
            ExprKind::Predicate { operand, negated, test } => self.predicate(operand, *negated, test, span),
            ExprKind::Case(case) => self.case(case, span),
            ExprKind::Cast { operand, to, is_try } => self.written_cast(operand, to, *is_try),
            ExprKind::Collate { operand, collation } => {
                let name = self.string(&collation[collation.len() - 1].text);
                self.expr(operand).and_then(|operand| self.bind("collate", vec![operand, name], span))
            }
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::UnitCall(call) => {
                let operands = vec![self.string(&call.unit.text), self.expr(&call.first)?, self.expr(&call.second)?];
                self.bind(if call.is_difference { "timestampdiff" } else { "timestampadd" }, operands, span)
            }
            ExprKind::Lambda { .. } => {
                let message = "A lambda can only be an argument of a higher-order function.";
                refuse("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message, span)
            }
            ExprKind::Struct { fields, is_row } => self.structure(fields, *is_row, span),
            ExprKind::Subquery(query) => self.scalar_subquery(query),
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::TableArgument(_) => {
                let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT";
                refuse(class, "This function takes no table.", span)
            }
        }
    }

    pub fn exprs<'e>(&mut self, written: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<Typed>> {
        written.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that has no input columns.
    pub fn standalone(&mut self, written: &ast::Expr) -> Result<Typed> {
        self.in_clause(Clause::Other, &Scope::default(), |resolver| resolver.expr(written))
    }

    pub fn string(&self, text: &str) -> Typed {
        Typed::new(Expr::literal(Value::from(text), DataType::String), text)
    }

    /// The condition of a filter or a join.
    pub fn condition(&mut self, written: &ast::Expr) -> Result<Expr> {
        let condition = self.expr(written)?.expr;
        let class = match (&condition.data_type, self.frame().clause) {
            (DataType::Boolean, _) => return Ok(condition),
            // The type of a Java function is unknown while a script is only checked.
            (DataType::Null, _) if !condition.is_foldable() && !self.host.runs() => {
                return self.cast(condition, &DataType::Boolean, CastMode::Explicit);
            }
            (_, Clause::Having) => return self.cast(condition, &DataType::Boolean, CastMode::Explicit),
            (_, Clause::On) => "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
            _ => "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
        };
        refuse(class, format!("The condition is {}, not BOOLEAN.", condition.data_type.sql()), written.span)
    }

    fn written_cast(&mut self, operand: &ast::Expr, to: &ast::Type, is_try: bool) -> Result<Typed> {
        let to = data_type(to, self.settings)?;
        let operand = self.expr(operand)?;
        let label = match (&operand.label, operand.column_name()) {
            (Label::Input(_) | Label::Reference(_), Some(name)) => Label::Cast(name.clone()),
            _ => Label::None,
        };
        let (keyword, mode) = if is_try { ("TRY_CAST", CastMode::Try) } else { ("CAST", CastMode::Explicit) };
        let text = if to.is_nested() { operand.text } else { format!("{keyword}({} AS {})", operand.text, to.sql()) };
        Ok(Typed { expr: self.cast(operand.expr, &to, mode)?, text, label })
    }

    /// It is named after the last key of the path.
    fn variant_path(&mut self, base: &ast::Expr, path: &str, span: Span) -> Result<Typed> {
        let (base, last) = (self.expr(base)?, last_key(path));
        let text = format!("variant_get({}, {path}) AS {last}", base.text);
        let expr = self.bind("variant_get", vec![base, self.string(path)], span)?.expr;
        Ok(Typed { expr, text, label: Label::Reference(last.into()) })
    }

    fn case(&mut self, case: &ast::Case, span: Span) -> Result<Typed> {
        let mut operand = case.operand.as_ref().map(|operand| self.expr(operand)).transpose()?;
        let is_shared = |operand: &&mut Typed| case.branches.len() > 1 && must_be_shared(&operand.expr);
        let shared = operand.as_mut().filter(is_shared).map(|operand| share(&mut operand.expr));
        let mut operands = vec![];
        for (when, then) in &case.branches {
            let mut condition = self.expr(when)?;
            if let Some(operand) = &operand {
                let mut sides = vec![Typed { expr: operand.expr.fresh_copy(), ..operand.clone() }, condition];
                self.pad_chars(&mut sides)?;
                condition = self.bind("=", sides, when.span).at(when.span)?;
            }
            operands.extend([condition, self.expr(then)?]);
        }
        operands.extend(self.exprs(&case.otherwise)?);
        let Typed { expr, text, .. } = self.bind("when", operands, span)?;
        Ok(Typed::new(shared.into_iter().try_fold(expr, |body, value| self.let_in(value, body))?, text))
    }

    fn structure(&mut self, written: &[ast::NamedExpr], is_row: bool, span: Span) -> Result<Typed> {
        let mut fields = vec![];
        for ast::NamedExpr { expr, aliases } in written {
            match aliases.first() {
                Some(alias) => {
                    let field = self.expr(expr)?;
                    let text = format!("{} AS {}", field.text, alias.text);
                    fields.push(Typed { text, label: Label::Path(alias.text.clone()), ..field });
                }
                None => fields.extend(self.expanded(expr)?),
            }
        }
        if !is_row {
            return self.bind("struct", fields, span);
        }
        let name =
            |(index, field): (usize, &Typed)| field.field_name().map_or(format!("col{}", index + 1), Arc::to_string);
        let pairs: Vec<_> =
            fields.iter().enumerate().map(|field| format!("{}, {}", name(field), field.1.text)).collect();
        Ok(Typed::new(self.bind("struct", fields, span)?.expr, format!("named_struct({})", pairs.join(", "))))
    }

    /// A sort key, and how it reads in a column's name.
    pub fn sort_key(&mut self, item: &ast::SortItem) -> Result<(SortKey, String)> {
        let Typed { expr, text, .. } = self.expr(&item.expr)?;
        let key = sort_key(expr, item)?;
        let direction = if key.order.descending { "DESC" } else { "ASC" };
        let nulls = if key.order.nulls_first { "FIRST" } else { "LAST" };
        Ok((key, format!("{text} {direction} NULLS {nulls}")))
    }
}

fn last_key(path: &str) -> &str {
    let mut path = path;
    while let Some((before, index)) = path.strip_suffix(']').and_then(|path| path.rsplit_once('[')) {
        if let Some((_, key)) = path.strip_suffix("']").and_then(|path| path.rsplit_once("['")) {
            return key;
        }
        if before == "$" {
            return index;
        }
        path = before;
    }
    path.rsplit('.').next().unwrap_or(path)
}

/// `expr`, in the direction that `item` asks for.
pub(crate) fn sort_key(expr: Expr, item: &ast::SortItem) -> Result<SortKey> {
    if !expr.data_type.is_orderable() {
        let message = format!("Values of type {} have no order.", expr.data_type.sql());
        return refuse("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message, item.expr.span);
    }
    let nulls_first = item.nulls_first.unwrap_or(!item.descending);
    Ok(SortKey { expr, order: SortOrder { descending: item.descending, nulls_first } })
}
