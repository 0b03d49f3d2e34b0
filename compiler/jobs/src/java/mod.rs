//! Java expressions as SQL with Java's meaning: its types, its arithmetic, and its failures on null.

mod calls;
mod operators;
mod routines;
mod statements;

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_job_grammar::Node;
use firesteel_job_grammar::code::{Expr, parse_java};
use firesteel_types::DataType;

pub(crate) use self::routines::ROUTINES;
use crate::run::Visit;
use crate::schema::Column;
use crate::sql;

/// Some translations repeat an operand, so nesting can multiply their length.
const MAX_SQL_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub sql: String,
    pub data_type: DataType,
    pub nullable: bool,
    /// A `char`, which is held as a string and would add up as a number.
    pub is_char: bool,
}

impl Typed {
    pub fn new(sql: String, data_type: DataType) -> Self {
        Self { sql, data_type, nullable: true, is_char: false }
    }

    pub fn certain(sql: String, data_type: DataType) -> Self {
        Self { nullable: false, ..Self::new(sql, data_type) }
    }

    pub fn text(text: &str) -> Self {
        Self::certain(sql::string(text), DataType::String)
    }

    pub fn of(column: &Column, sql: String) -> Self {
        Self { nullable: !column.is_primitive(), ..Self::new(sql, column.data_type.clone()) }
    }

    /// As `toString` gives it; null stays null.
    pub fn to_text(&self) -> String {
        match self.data_type {
            DataType::String => self.sql.clone(),
            DataType::Timestamp => format!("date_format({}, 'EEE MMM dd HH:mm:ss zzz yyyy')", self.sql),
            _ => Column {
                is_unscaled: self.data_type == Column::UNSCALED,
                ..(&firesteel_types::Field::new("", self.data_type.clone(), true)).into()
            }
            .format(&self.sql),
        }
    }

    /// As concatenation gives it.
    pub fn printed(&self) -> String {
        if self.nullable { format!("coalesce({}, 'null')", self.to_text()) } else { self.to_text() }
    }

    /// The value where Java unboxes it or calls a method on it.
    pub fn present(&self) -> String {
        match self.nullable {
            true => format!("coalesce({}, {})", self.sql, sql::fail("java.lang.NullPointerException")),
            false => self.sql.clone(),
        }
    }

    /// Only what Java would compile: the same type, or a wider number.
    pub fn assigned_to(&self, column: &Column, span: Span) -> Result<String> {
        let (from, to) = (&self.data_type, &column.data_type);
        let is_literal = self.sql.parse::<i64>().is_ok();
        let widens = operators::rank(from).zip(operators::rank(to)).is_some_and(|(from, to)| from <= to || is_literal);
        let is_alike = from.same_type(to)
            || matches!((from, to), (DataType::Decimal(_), DataType::Decimal(_)))
            || from.is_datetime() && to.is_datetime();
        if !(is_alike || widens || *from == DataType::Null) {
            return Err(
                mismatch(format!("This is {}, but the column `{}` is {}.", from.sql(), column.name, to.sql())).at(span)
            );
        }
        let value = if column.is_primitive() { self.present() } else { self.sql.clone() };
        Ok(match to {
            _ if from == to => value,
            DataType::Decimal(_) => format!(
                "CASE WHEN {value} IS NOT NULL THEN coalesce({}, {}) END",
                sql::cast(&value, to),
                sql::fail(&format!("A value does not fit {} in `{}`.", to.sql(), column.name))
            ),
            _ => sql::cast(&value, to),
        })
    }
}

fn mismatch(message: String) -> Error {
    Error::new("DATATYPE_MISMATCH", message)
}

/// The names that an expression can see.
#[derive(Clone)]
pub(crate) struct Java<'a> {
    visit: &'a Visit<'a>,
    names: BTreeMap<String, Typed>,
    /// Within a branch that some rows do not take.
    is_conditional: bool,
}

impl<'a> Java<'a> {
    pub fn new(visit: &'a Visit<'a>) -> Self {
        Self { visit, names: BTreeMap::new(), is_conditional: false }
    }

    pub fn define(&mut self, name: String, value: Typed) {
        self.names.insert(name, value);
    }

    /// Makes each column known as `row.column`.
    pub fn with_row(mut self, row: &str, columns: &[Column]) -> Self {
        columns
            .iter()
            .for_each(|column| self.define(format!("{row}.{}", column.name), Typed::of(column, column.sql())));
        self
    }

    pub fn list(&self, code: &Node) -> Result<Vec<Typed>> {
        parse_java(code)?.iter().map(|expr| self.compile(expr).map_err(|error| error.at(code.span))).collect()
    }

    pub fn expr(&self, code: &Node) -> Result<Typed> {
        <[Typed; 1]>::try_from(self.list(code)?)
            .map(|[only]| only)
            .map_err(|_| code.invalid("This must be one expression."))
    }

    pub fn condition(&self, code: &Node) -> Result<String> {
        Self::truth(&self.expr(code)?).map_err(|error| error.at(code.span))
    }

    fn truth(value: &Typed) -> Result<String> {
        match value.data_type {
            DataType::Boolean => Ok(value.present()),
            ref other => Err(mismatch(format!("A condition must be true or false, and this is {}.", other.sql()))),
        }
    }

    fn branch(&self) -> Self {
        Self { is_conditional: true, ..self.clone() }
    }

    fn compile(&self, expr: &Expr) -> Result<Typed> {
        let value = recurse(|| match expr {
            Expr::Null => Ok(Typed::new("NULL".into(), DataType::Null)),
            Expr::Boolean(value) => Ok(Typed::certain(value.to_string(), DataType::Boolean)),
            Expr::Number(digits) => operators::number(digits),
            Expr::String(text) => Ok(Typed::text(text)),
            Expr::Char(letter) => Ok(Typed { is_char: true, ..Typed::text(&letter.to_string()) }),
            Expr::Name(name) => self.lookup(name).cloned().map_or_else(|| self.constant(name), Ok),
            Expr::Call { target, name, args } => self.call(target.as_deref(), name, args),
            Expr::Unary(operator, operand) => operators::unary(operator, &self.compile(operand)?),
            Expr::Binary(operator @ ("&&" | "||"), left, right) => {
                operators::binary(operator, &self.compile(left)?, &self.branch().compile(right)?)
            }
            Expr::Binary(operator, left, right) => {
                operators::binary(operator, &self.compile(left)?, &self.compile(right)?)
            }
            Expr::Cast(class, operand) => operators::cast(class, self.compile(operand)?),
            Expr::If(condition, then, Some(otherwise)) => {
                let branch = self.branch();
                operators::choice(
                    &Self::truth(&self.compile(condition)?)?,
                    &branch.compile(then)?,
                    &branch.compile(otherwise)?,
                )
            }
            Expr::If(..) | Expr::List(_) => Err(Error::internal("A rule's syntax stands in Java.")),
        })?;
        if value.sql.len() > MAX_SQL_BYTES {
            Err(Error::new("INVALID_JOB", "This expression is too large. Split it into variables."))
        } else {
            Ok(value)
        }
    }

    fn lookup(&self, name: &str) -> Option<&Typed> {
        self.names.get(name).or_else(|| self.visit.variables.get(name))
    }

    fn constant(&self, name: &str) -> Result<Typed> {
        routines::constant(name).ok_or_else(|| {
            let known = self.names.keys().chain(self.visit.variables.keys()).map(String::as_str);
            Error::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", format!("There is no column or variable `{name}`."))
                .with_nearest(name, known)
        })
    }

    /// A number from zero up to one, different for each row and each place that asks.
    pub fn random(&self) -> String {
        let seeds = self.visit.caller.seeds;
        seeds.set(fastrand::Rng::with_seed(seeds.get()).u64(..));
        format!("rand({}L)", seeds.get() >> 1)
    }
}
