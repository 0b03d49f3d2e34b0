//! A rule as the conditions that give its status.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_job_grammar::Node;
use firesteel_job_grammar::code::{Expr, parse_rule};
use firesteel_types::DataType;

use super::functions::FUNCTIONS;
use crate::schema::Column;
use crate::sql;

/// What a rule says of a row, as two SQL conditions. They are cheaper to combine and count than a status would be.
pub(crate) struct Verdict {
    /// True also where the rule does not apply, and null where it cannot be executed.
    pub holds: String,
    pub is_skipped: String,
}

impl Verdict {
    pub const STATUSES: [&str; 4] = ["Valid", "Invalid", "Not applicable", "Not executable"];

    /// For each of [`Self::STATUSES`], the condition that is true just where it is the row's.
    pub fn conditions(&self) -> [String; 4] {
        let Self { holds, is_skipped } = self;
        [
            format!("{holds} AND NOT {is_skipped}"),
            format!("NOT {holds}"),
            is_skipped.clone(),
            format!("{holds} IS NULL"),
        ]
    }
}

/// The types of the rule language.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Type {
    Number,
    Text,
    Boolean,
    Date,
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        [Self::Number, Self::Text, Self::Boolean, Self::Date]
            .into_iter()
            .find(|kind| format!("{kind:?}").eq_ignore_ascii_case(name))
    }

    fn of(data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::String => Some(Self::Text),
            DataType::Boolean => Some(Self::Boolean),
            _ if data_type.is_datetime() => Some(Self::Date),
            _ => data_type.is_numeric().then_some(Self::Number),
        }
    }
}

#[derive(Clone)]
struct Value {
    sql: String,
    /// `None` for null.
    kind: Option<Type>,
    /// The text of a column that may be read as a number, or of a literal that may be read as a date.
    converts_to: Option<Type>,
}

impl Value {
    fn new(sql: String, kind: Type) -> Self {
        Self { sql, kind: Some(kind), converts_to: None }
    }

    /// Text that is no number becomes null, and the rule then cannot be executed.
    fn read_as(&self, wanted: Type) -> Option<String> {
        match wanted {
            _ if self.kind.is_none_or(|kind| kind == wanted) => Some(self.sql.clone()),
            _ if self.converts_to != Some(wanted) => None,
            Type::Number => Some(format!("try_cast({} AS DOUBLE)", self.sql)),
            _ => Some(format!("try_cast({} AS TIMESTAMP)", self.sql)),
        }
    }

    fn expect(&self, wanted: Type) -> Result<String> {
        self.read_as(wanted).ok_or_else(|| {
            mismatch(format!(
                "The rule needs a {wanted:?} where it has the {:?} {}.",
                self.kind.unwrap_or(wanted),
                self.sql
            ))
        })
    }
}

fn mismatch(message: String) -> Error {
    Error::new("DATATYPE_MISMATCH", message)
}

struct Rule<'a> {
    column_of: &'a dyn Fn(&str) -> Result<Column>,
    declared: BTreeMap<&'a str, Type>,
    used: Vec<String>,
}

/// The rule's verdict, and the columns that it reads. `variables` declares their types, if it is given.
pub(crate) fn compile_rule(
    expression: &Node,
    variables: Option<&Node>,
    column_of: &dyn Fn(&str) -> Result<Column>,
) -> Result<(Verdict, Vec<String>)> {
    let mut rule = Rule { column_of, declared: BTreeMap::new(), used: Vec::new() };
    for (name, kind, _) in variables.map(Node::entries).transpose()?.into_iter().flatten() {
        rule.declared.insert(
            name,
            Type::named(kind.as_str()?)
                .ok_or_else(|| kind.invalid("A variable is a number, text, boolean or date."))?,
        );
    }
    Ok((rule.verdict(&parse_rule(expression)?).map_err(|error| error.at(expression.span))?, rule.used))
}

impl Rule<'_> {
    fn verdict(&mut self, expr: &Expr) -> Result<Verdict> {
        let Expr::If(condition, then, otherwise) = expr else {
            let holds = format!("boolean({})", self.value(expr)?.expect(Type::Boolean)?);
            return Ok(Verdict { holds, is_skipped: "false".into() });
        };
        let condition = format!("boolean({})", self.value(condition)?.expect(Type::Boolean)?);
        let then = recurse(|| self.verdict(then))?;
        let otherwise = match otherwise {
            Some(otherwise) => recurse(|| self.verdict(otherwise))?,
            None => Verdict { holds: "true".into(), is_skipped: "true".into() },
        };
        let either = |then, otherwise| format!("({condition} AND {then} OR NOT {condition} AND {otherwise})");
        Ok(Verdict {
            holds: format!("({} OR {condition} IS NULL AND NULL)", either(then.holds, otherwise.holds)),
            is_skipped: either(then.is_skipped, otherwise.is_skipped),
        })
    }

    fn value(&mut self, expr: &Expr) -> Result<Value> {
        recurse(|| match expr {
            Expr::Null => Ok(Value { sql: "NULL".into(), kind: None, converts_to: None }),
            Expr::Boolean(value) => Ok(Value::new(value.to_string(), Type::Boolean)),
            Expr::Number(digits) => Ok(Value::new(digits.trim_end_matches(char::is_alphabetic).into(), Type::Number)),
            Expr::String(text) => {
                Ok(Value { converts_to: Some(Type::Date), ..Value::new(sql::string(text), Type::Text) })
            }
            Expr::Name(name) => self.variable(name),
            Expr::Unary("!", operand) => {
                Ok(Value::new(format!("(NOT {})", self.value(operand)?.expect(Type::Boolean)?), Type::Boolean))
            }
            Expr::Unary(sign, operand) => {
                Ok(Value::new(format!("({sign} {})", self.value(operand)?.expect(Type::Number)?), Type::Number))
            }
            Expr::Binary(operator, left, right) => self.binary(operator, left, right),
            Expr::Call { target: None, name, args } => self.call(name, args),
            Expr::If(condition, then, Some(otherwise)) => {
                let condition = self.value(condition)?.expect(Type::Boolean)?;
                let (branches, kind) = self.alike([&**then, &**otherwise])?;
                Ok(Value::new(
                    format!("CASE {condition} WHEN true THEN {} WHEN false THEN {} END", branches[0], branches[1]),
                    kind,
                ))
            }
            _ => Err(Error::not_implemented("This form of expression in a rule")),
        })
    }

    fn variable(&mut self, name: &str) -> Result<Value> {
        let column = (self.column_of)(name)?;
        let unfit = |wanted: &str| {
            mismatch(format!(
                "The variable `{name}` {wanted}, so it cannot be bound to `{}`, which is {}.",
                column.name,
                column.data_type.sql()
            ))
        };
        let kind = Type::of(&column.data_type).ok_or_else(|| unfit("is a number, text, boolean or date"))?;
        let value =
            Value { converts_to: (kind == Type::Text).then_some(Type::Number), ..Value::new(column.sql(), kind) };
        if !self.used.contains(&column.name) {
            self.used.push(column.name.clone());
        }
        match self.declared.get(name) {
            Some(&declared) => {
                Ok(Value::new(value.read_as(declared).ok_or_else(|| unfit(&format!("is a {declared:?}")))?, declared))
            }
            None => Ok(value),
        }
    }

    /// The values in one type: that of any which is not text, or else text.
    fn alike<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<(Vec<String>, Type)> {
        let values = exprs.into_iter().map(|expr| self.value(expr)).collect::<Result<Vec<_>>>()?;
        let kind = values.iter().filter_map(|value| value.kind).find(|&kind| kind != Type::Text).unwrap_or(Type::Text);
        Ok((values.iter().map(|value| value.expect(kind)).collect::<Result<_>>()?, kind))
    }

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> Result<Value> {
        let items = if let Expr::List(items) = right { &items[..] } else { std::slice::from_ref(right) };
        let test = |sql: String| Ok(Value::new(format!("({sql})"), Type::Boolean));
        match operator {
            "like" => return self.call("like", &[left.clone(), right.clone()]),
            "&&" | "||" => {
                let (left, right) =
                    (self.value(left)?.expect(Type::Boolean)?, self.value(right)?.expect(Type::Boolean)?);
                return test(format!("{left} {} {right}", if operator == "&&" { "AND" } else { "OR" }));
            }
            _ => {}
        }
        let (values, kind) = self.alike([left].into_iter().chain(items))?;
        match (operator, &values[..]) {
            ("in", [value, list @ ..]) if !list.is_empty() => test(format!("{value} IN ({})", sql::list(list))),
            ("between", [value, low, high]) => test(format!("{value} BETWEEN {low} AND {high}")),
            ("=" | "==", [a, b]) if a == "NULL" || b == "NULL" => test(format!("{a} <=> {b}")),
            ("!=", [a, b]) if a == "NULL" || b == "NULL" => test(format!("NOT {a} <=> {b}")),
            ("=" | "==" | "!=" | "<" | "<=" | ">" | ">=", [a, b]) => test(format!("{a} {operator} {b}")),
            ("+", [a, b]) if kind == Type::Text => Ok(Value::new(format!("concat({a}, {b})"), Type::Text)),
            ("+" | "-" | "*" | "/" | "%", [_, _]) => {
                let (a, b) = (self.value(left)?.expect(Type::Number)?, self.value(right)?.expect(Type::Number)?);
                let function = ["try_add", "try_subtract", "try_multiply", "try_divide", "try_mod"]
                    ["+-*/%".find(operator).unwrap_or(0)];
                Ok(Value::new(format!("{function}({a}, {b})"), Type::Number))
            }
            _ => Err(mismatch(format!("`{operator}` does not take {} values.", values.len()))),
        }
    }

    fn call(&mut self, name: &str, args: &[Expr]) -> Result<Value> {
        match (name, args) {
            ("in" | "between", [value, list @ Expr::List(_)]) => return self.binary(name, value, list),
            ("in" | "between", [value, list @ ..]) => return self.binary(name, value, &Expr::List(list.to_vec())),
            ("isOfType", [value, Expr::String(kind) | Expr::Name(kind)]) => return self.is_of_type(value, kind),
            _ => {}
        }
        let values = args.iter().map(|arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
        let mut overloads = FUNCTIONS
            .iter()
            .filter_map(|(signature, body)| Some((signature.strip_prefix(name)?.strip_prefix('(')?, *body)))
            .peekable();
        if overloads.peek().is_none() {
            let known = FUNCTIONS.iter().filter_map(|(signature, _)| signature.split('(').next());
            return Err(Error::not_implemented(format_args!("The rule function `{name}`")).with_nearest(name, known));
        }
        let applied = overloads.find_map(|(signature, body)| {
            let (parameters, result) = signature.split_once(") ")?;
            let (parameters, repeats) =
                (parameters.trim_end_matches("...").split(", ").collect::<Vec<_>>(), parameters.ends_with("..."));
            let operand = |(position, value): (usize, &Value)| match *parameters
                .get(position)
                .or(parameters.last().filter(|_| repeats))?
            {
                "Any" => Some(value.sql.clone()),
                kind => value.read_as(Type::named(kind)?),
            };
            let operands = values
                .iter()
                .enumerate()
                .map(operand)
                .collect::<Option<Vec<_>>>()
                .filter(|operands| operands.len() >= parameters.len())?;
            let sql = sql::fill(body, &|mark| {
                mark.parse().map_or_else(|_| sql::list(&operands), |position: usize| operands[position].clone())
            });
            Some(Value::new(sql, Type::named(result)?))
        });
        applied.ok_or_else(|| mismatch(format!("The rule function `{name}` does not take these arguments.")))
    }

    fn is_of_type(&mut self, value: &Expr, kind: &str) -> Result<Value> {
        let text = format!("string({})", self.value(value)?.sql);
        let target = match kind.to_lowercase().as_str() {
            "boolean" => return Ok(Value::new(format!("(lower({text}) IN ('true', 'false'))"), Type::Boolean)),
            "integer" => "BIGINT",
            "decimal" => "DECIMAL(38,10)",
            "date" => "TIMESTAMP",
            _ => {
                return Err(Error::not_implemented(format_args!(
                    "The semantic type {kind}, which only the rule service knows,"
                )));
            }
        };
        Ok(Value::new(format!("(try_cast({text} AS {target}) IS NOT NULL)"), Type::Boolean))
    }
}
