//! `AND`, `OR`, `IS`, `IN`, `BETWEEN` and `LIKE`.

use firesteel_diagnostic::{Result, Span};
use firesteel_grammar::ast::{self, Predicate};
use firesteel_logical::Expr;
use firesteel_types::{DataType, Value};

use super::{Label, Typed};
use crate::resolver::{At, Resolver, refuse};

impl Resolver<'_> {
    /// Spark pairs the operands of a chain into a balanced tree, which shows in a column's name.
    pub(super) fn connective(&mut self, name: &str, operands: &[ast::Expr]) -> Result<Typed> {
        if let [only] = operands {
            return self.expr(only);
        }
        let (left, right) = operands.split_at(operands.len().div_ceil(2));
        let sides = vec![self.connective(name, left)?, self.connective(name, right)?];
        let span = sides[0].expr.span.to(sides[1].expr.span);
        self.bind(name, sides, span).at(span)
    }

    pub(super) fn predicate(
        &mut self,
        operand: &ast::Expr,
        negated: bool,
        test: &Predicate,
        span: Span,
    ) -> Result<Typed> {
        if let Predicate::InQuery(query) = test {
            let found = self.in_subquery(operand, query)?;
            return if negated { self.bind("not", vec![found], span) } else { Ok(found) };
        }
        let mut operands = vec![self.expr(operand)?];
        let truth = |value: bool| Typed::new(Expr::boolean(value), value.to_string());
        let null_test = if negated { "isnotnull" } else { "isnull" };
        let (name, negated) = match test {
            Predicate::IsUnknown
                if !matches!(operands[0].expr.data_type, DataType::Boolean | DataType::Null | DataType::String) =>
            {
                return refuse("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "IS UNKNOWN needs a BOOLEAN.", span);
            }
            Predicate::IsNull | Predicate::IsUnknown => (null_test, false),
            Predicate::IsTrue | Predicate::IsFalse => {
                operands.push(truth(*test == Predicate::IsTrue));
                ("<=>", negated)
            }
            Predicate::IsDistinctFrom(other) => {
                operands.push(self.expr(other)?);
                ("<=>", !negated)
            }
            Predicate::Between { low, high } => {
                operands.extend(self.exprs([low, high])?);
                ("between", negated)
            }
            Predicate::InList(list) => {
                for item in list {
                    operands.extend(self.expanded(item)?);
                }
                ("in", negated)
            }
            Predicate::Like { ignore_case, pattern, escape } => {
                operands.push(self.expr(pattern)?);
                operands.extend(escape.map(|escape| self.string(&escape.to_string())));
                (if *ignore_case { "ilike" } else { "like" }, negated)
            }
            Predicate::Regex(pattern) => {
                operands.push(self.expr(pattern)?);
                ("rlike", negated)
            }
            Predicate::LikeMany { ignore_case, all, patterns } => {
                return self.like_many(operands.remove(0), patterns, (*ignore_case, *all, negated), span);
            }
            Predicate::InQuery(_) => ("in", negated),
        };
        if matches!(name, "<=>" | "in" | "between") {
            self.pad_chars(&mut operands)?;
        }
        let tested = self.bind(name, operands, span)?;
        if negated { self.bind("not", vec![tested], span) } else { Ok(tested) }
    }

    fn like_many(
        &mut self,
        operand: Typed,
        patterns: &[ast::Expr],
        form: (bool, bool, bool),
        span: Span,
    ) -> Result<Typed> {
        let (ignore_case, all, negated) = form;
        let (mut tests, mut texts, mut are_constant) = (vec![], vec![], true);
        for pattern in self.exprs(patterns)? {
            are_constant &= pattern.expr.is_foldable() && pattern.expr.data_type == DataType::String;
            let operand = Typed::new(operand.expr.fresh_copy(), &*operand.text);
            let mut test = self.bind(if ignore_case { "ilike" } else { "like" }, vec![operand, pattern], span)?;
            if negated {
                test = self.bind("not", vec![test], span)?;
            }
            tests.push(test.expr);
            texts.push(test.text);
        }
        let text = if are_constant {
            let operand = if ignore_case { format!("lower({})", operand.text) } else { operand.text };
            format!("{}like{}({operand})", if negated { "not" } else { "" }, if all { "all" } else { "any" })
        } else {
            let pair = |left, right| format!("({left} {} {right})", if all { "AND" } else { "OR" });
            texts.into_iter().reduce(pair).unwrap_or_default()
        };
        Ok(Typed::new(if all { Expr::and(tests) } else { Expr::or(tests) }, text))
    }

    /// A `CHAR` column is stored padded, so it and the constants or `CHAR` columns that it is compared with are all
    /// padded to the longest of them.
    pub(super) fn pad_chars(&self, operands: &mut [Typed]) -> Result<()> {
        let declared =
            |operand: &Typed| if let Label::Input(binding) = &operand.label { binding.char_length() } else { None };
        if !operands.iter().any(|operand| declared(operand).is_some()) {
            return Ok(());
        }
        let length = |operand: &Typed| match (declared(operand), operand.argument().constant) {
            (Some(length), _) => Some(Some(i64::from(length))),
            (None, Some(Value::String(text))) => Some(Some(text.chars().count() as i64)),
            (None, Some(Value::Null)) => Some(None),
            _ => None,
        };
        let Some(lengths) = operands.iter().map(length).collect::<Option<Vec<_>>>() else { return Ok(()) };
        let longest = lengths.iter().flatten().copied().max().unwrap_or_default();
        for (operand, _) in
            operands.iter_mut().zip(lengths).filter(|(_, length)| length.is_some_and(|own| own < longest))
        {
            operand.expr =
                self.apply("rpad", [operand.expr.take(), Expr::literal(Value::Int(longest), DataType::Int)])?;
        }
        Ok(())
    }
}
