//! Literals.

use firesteel_diagnostic::{Result, Span};
use firesteel_functions::{interval_literal, literal_name, multi_unit_interval, number_literal, typed_literal};
use firesteel_grammar::ast::Literal;
use firesteel_logical::Expr;
use firesteel_types::{DataType, Value};

use super::Typed;
use crate::resolver::Resolver;
use crate::types::interval_unit;

impl Resolver<'_> {
    pub(super) fn literal(&self, literal: &Literal, span: Span) -> Result<Typed> {
        let (value, data_type) = match literal {
            Literal::Null => (Value::Null, DataType::Null),
            Literal::Boolean(value) => (Value::Boolean(*value), DataType::Boolean),
            Literal::Number { digits, kind } => number_literal(&format!("{digits}{}", kind.suffix()))?,
            Literal::String(text) => (Value::String(text.clone()), DataType::String),
            Literal::Typed { kind, text } => typed_literal(&kind.keyword().to_lowercase(), text, self.settings)?,
            Literal::Interval(amounts) => {
                let amounts: Vec<_> = amounts.iter().map(|(amount, unit)| (amount.as_str(), unit.name())).collect();
                multi_unit_interval(&amounts, self.settings)?
            }
            Literal::IntervalRange { negative, text, from, to } => {
                interval_literal(text, *negative, interval_unit(*from, span)?, interval_unit(*to, span)?)?
            }
        };
        let text = literal_name(&value, &data_type, self.settings);
        Ok(Typed::new(Expr::literal(value, data_type), text))
    }
}
