//! Binding functions, operators and casts. The function library decides types and implicit casts, and answers with a
//! term over the arguments, which becomes a logical expression here.

use firesteel_diagnostic::{Result, Span};
use firesteel_functions::{Argument, Bound, CastMode, Term, TermKind, bind_higher_order};
use firesteel_grammar::ast::Ident;
use firesteel_logical::{Column, Expr, ExprKind, Named};
use firesteel_types::{DataType, Field, Value};

use super::{Label, Typed};
use crate::resolver::{At, Resolver};

impl Typed {
    pub(super) fn argument(&self) -> Argument {
        let mut argument = Argument::new(self.expr.data_type.clone(), self.expr.nullable);
        argument.name = self.field_name().cloned();
        match &self.expr.kind {
            ExprKind::Literal(value) => (argument.constant, argument.is_literal) = (Some(value.clone()), true),
            ExprKind::Column(_) => {}
            // One that fails is left to fail at run time, where a CASE or an empty input may keep it from running.
            _ if self.expr.is_foldable() => argument.constant = self.expr.evaluate().ok(),
            _ => {}
        }
        argument
    }
}

/// The arguments of a call, to be put into the terms that binding it gave.
pub(super) struct Operands {
    exprs: Vec<Expr>,
    /// For each lambda, its position and its parameters. Its body is among `exprs`.
    pub lambdas: Vec<(usize, Vec<Column>)>,
    remaining_uses: Vec<usize>,
    span: Span,
}

impl Operands {
    pub fn new<'t>(exprs: Vec<Expr>, terms: impl IntoIterator<Item = &'t Term>, span: Span) -> Self {
        let mut remaining_uses = vec![0; exprs.len()];
        terms.into_iter().for_each(|term| count_uses(term, &mut remaining_uses));
        Self { exprs, lambdas: vec![], remaining_uses, span }
    }

    pub fn fill(&mut self, term: Term) -> Expr {
        let kind = match term.kind {
            TermKind::Argument(position) => {
                self.remaining_uses[position] -= 1;
                let argument = &mut self.exprs[position];
                return if self.remaining_uses[position] == 0 { argument.take() } else { argument.fresh_copy() };
            }
            TermKind::Literal(value) => ExprKind::Literal(value),
            TermKind::Call(function, args) => ExprKind::Call { function, args: self.fill_all(args) },
            TermKind::Lambda(position, body) => {
                let lambda = self.lambdas.iter().find(|(at, _)| *at == position);
                let parameters = lambda.map(|(_, parameters)| parameters.clone()).unwrap_or_default();
                ExprKind::Lambda { parameters, body: Box::new(self.fill(*body)) }
            }
            TermKind::Compare(op, operands) => {
                ExprKind::Compare { op, operands: Box::new(operands.map(|operand| self.fill(operand))) }
            }
            TermKind::And(operands) => return Expr::and(self.fill_all(operands)),
            TermKind::Or(operands) => return Expr::or(self.fill_all(operands)),
            TermKind::Not(operand) => ExprKind::Not(Box::new(self.fill(*operand))),
            TermKind::IsNull(operand) => ExprKind::IsNull(Box::new(self.fill(*operand))),
            TermKind::In(operand, list) => {
                ExprKind::In { operand: Box::new(self.fill(*operand)), list: self.fill_all(list) }
            }
            TermKind::Case(branches, otherwise) => ExprKind::Case {
                branches: branches.into_iter().map(|(when, then)| (self.fill(when), self.fill(then))).collect(),
                otherwise: Box::new(self.fill(*otherwise)),
            },
            TermKind::Coalesce(operands) => ExprKind::Coalesce(self.fill_all(operands)),
        };
        Expr::new(kind, term.data_type, term.nullable).at(self.span)
    }

    pub fn fill_all(&mut self, terms: Vec<Term>) -> Vec<Expr> {
        terms.into_iter().map(|term| self.fill(term)).collect()
    }
}

fn count_uses(term: &Term, uses: &mut [usize]) {
    let operands: Vec<&Term> = match &term.kind {
        TermKind::Argument(position) => return uses[*position] += 1,
        TermKind::Literal(_) => return,
        TermKind::Call(_, list) | TermKind::And(list) | TermKind::Or(list) | TermKind::Coalesce(list) => {
            list.iter().collect()
        }
        TermKind::Lambda(_, operand) | TermKind::Not(operand) | TermKind::IsNull(operand) => vec![operand],
        TermKind::Compare(_, operands) => operands.iter().collect(),
        TermKind::In(operand, list) => list.iter().chain([&**operand]).collect(),
        TermKind::Case(branches, otherwise) => {
            branches.iter().flat_map(|(a, b)| [a, b]).chain([&**otherwise]).collect()
        }
    };
    operands.into_iter().for_each(|operand| count_uses(operand, uses));
}

fn over_one(term: Term, operand: Expr) -> Expr {
    let span = operand.span;
    Operands::new(vec![operand], [&term], span).fill(term)
}

/// Whether it would be wrong, or would make the plan grow too fast, to write `expr` out more than once.
pub(super) fn must_be_shared(expr: &Expr) -> bool {
    const MAX_REPEATED_NODES: usize = 200;
    let mut nodes = 0;
    expr.walk(&mut |_| nodes += 1);
    nodes > MAX_REPEATED_NODES || expr.is_volatile()
}

/// Puts a new column in place of `expr`, for [`Resolver::let_in`] to define.
pub(super) fn share(expr: &mut Expr) -> Named {
    let value = Named::new("shared", expr.take());
    *expr = Expr::column(&value.column).at(value.expr.span);
    value
}

fn opaque(expr: &Expr) -> Argument {
    match expr.as_literal() {
        Some(value) => Argument::literal(value.clone(), expr.data_type.clone()),
        None => Argument::new(expr.data_type.clone(), expr.nullable),
    }
}

impl Resolver<'_> {
    /// A call of a built-in scalar function or operator.
    pub fn bind(&self, name: &str, operands: Vec<Typed>, span: Span) -> Result<Typed> {
        let arguments: Vec<_> = operands.iter().map(Typed::argument).collect();
        self.applied(firesteel_functions::bind(name, &arguments, self.settings)?, operands, vec![], span)
    }

    pub(super) fn applied(
        &self,
        bound: Bound,
        operands: Vec<Typed>,
        lambdas: Vec<(usize, Vec<Column>)>,
        span: Span,
    ) -> Result<Typed> {
        let (exprs, texts): (Vec<_>, Vec<_>) = operands.into_iter().map(|operand| (operand.expr, operand.text)).unzip();
        let mut operands = Operands { lambdas, ..Operands::new(exprs, [&bound.term], span) };
        let mut shared = vec![];
        for (expr, &uses) in operands.exprs.iter_mut().zip(&operands.remaining_uses) {
            if uses > 1 && operands.lambdas.is_empty() && must_be_shared(expr) {
                shared.push(share(expr));
            }
        }
        let expr = shared.into_iter().try_fold(operands.fill(bound.term), |body, value| self.let_in(value, body))?;
        Ok(Typed::new(expr, bound.naming.render(&texts)))
    }

    /// `body`, which reads a value that is computed once for each row: `transform(array(value), name -> body)[0]`.
    pub(super) fn let_in(&self, value: Named, body: Expr) -> Result<Expr> {
        let results = self.transform(self.apply("array", [value.expr])?, value.column, body)?;
        self.apply("get", [results, Expr::literal(Value::Int(0), DataType::Int)])
    }

    /// As [`Self::bind`], for a call that no user wrote.
    pub fn apply(&self, name: &str, operands: impl IntoIterator<Item = Expr>) -> Result<Expr> {
        let operands: Vec<Typed> = operands.into_iter().map(Typed::from).collect();
        let span = operands.iter().fold(Span::NONE, |span, operand| span.to(operand.expr.span));
        Ok(self.bind(name, operands, span).at(span)?.expr)
    }

    pub fn cast(&self, expr: Expr, to: &DataType, mode: CastMode) -> Result<Expr> {
        let term = firesteel_functions::cast(&opaque(&expr), to, mode, self.settings).at(expr.span)?;
        Ok(over_one(term, expr))
    }

    /// Checks the length of a string that is stored as `VARCHAR`, or as `CHAR` if `pad`.
    pub fn fit_length(&self, expr: Expr, length: u32, pad: bool) -> Expr {
        over_one(firesteel_functions::char_length_check(&opaque(&expr), length as usize, pad), expr)
    }

    pub(super) fn subscript(&self, operands: Vec<Typed>, span: Span) -> Result<Typed> {
        let arguments: Vec<_> = operands.iter().map(Typed::argument).collect();
        let key = arguments[1].constant.as_ref().and_then(Value::as_str).map(Into::into);
        let bound = firesteel_functions::subscript(&arguments, self.settings)?;
        Ok(self.applied(bound, operands, vec![], span)?.labelled(key.map_or(Label::None, Label::Field)))
    }

    pub(super) fn field(&self, base: Typed, field: &Ident) -> Result<Typed> {
        let text = match base.expr.data_type {
            DataType::Map(_) => format!("{}[{}]", base.text, field.text),
            _ => format!("{}.{}", base.text, field.text),
        };
        let term = firesteel_functions::field(&opaque(&base.expr), &field.text, self.settings).at(field.span)?;
        Ok(Typed { expr: over_one(term, base.expr), text, label: Label::Field(field.text.clone()) })
    }

    /// Every field of a struct, or nothing for any other value.
    pub fn fields_of(&self, mut value: Expr) -> Result<Vec<(Field, Expr)>> {
        let DataType::Struct(fields) = value.data_type.clone() else { return Ok(vec![]) };
        let mut names: Vec<_> = fields.iter().map(|field| field.name.to_lowercase()).collect();
        names.sort();
        let mut unique = fields.clone();
        if names.windows(2).any(|pair| pair[0] == pair[1]) {
            let numbered = |(index, field): (usize, &Field)| Field { name: index.to_string().into(), ..field.clone() };
            unique = fields.iter().enumerate().map(numbered).collect();
            value = self.cast(value, &DataType::Struct(unique.clone()), CastMode::Explicit)?;
        }
        let extract = |(field, unique): (&Field, &Field)| {
            let name = Ident::new(unique.name.clone(), value.span);
            Ok((field.clone(), self.field(value.fresh_copy().into(), &name)?.expr))
        };
        fields.iter().zip(unique.iter()).map(extract).collect()
    }

    /// `transform(array, element -> change(element))`.
    pub fn map_elements(&self, array: Expr, change: impl Fn(Expr) -> Result<Expr>) -> Result<Expr> {
        let DataType::Array(array_type) = &array.data_type else { return Ok(array) };
        let element = Column::new("element", array_type.element.clone(), array_type.contains_null);
        let body = change(Expr::column(&element).at(array.span))?;
        self.transform(array, element, body)
    }

    /// Changes each key and each value of a map, with the first and the second of `how`.
    pub fn map_entries<T: Copy>(
        &self,
        map: Expr,
        how: [T; 2],
        change: impl Fn(Expr, T) -> Result<Expr>,
    ) -> Result<Expr> {
        let side =
            |function, how| self.map_elements(self.apply(function, [map.fresh_copy()])?, |part| change(part, how));
        self.apply("map_from_arrays", [side("map_keys", how[0])?, side("map_values", how[1])?])
    }

    fn transform(&self, array: Expr, element: Column, body: Expr) -> Result<Expr> {
        let (arguments, span) = ([opaque(&array), Argument::lambda(1)], array.span);
        let bound = bind_higher_order("transform", &arguments, self.settings, &mut |_, _| Ok(opaque(&body)))?;
        Ok(self.applied(bound, vec![array.into(), body.into()], vec![(1, vec![element])], span)?.expr)
    }

    pub fn named_struct(&self, fields: impl IntoIterator<Item = (impl AsRef<str>, Expr)>) -> Result<Expr> {
        self.apply(
            "named_struct",
            fields.into_iter().flat_map(|(name, value)| [self.string(name.as_ref()).expr, value]),
        )
    }
}
