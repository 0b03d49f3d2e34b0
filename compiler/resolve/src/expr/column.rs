//! What a name in an expression refers to. The first of these wins: a lambda's parameter, a column or an alias, a
//! function that needs no parentheses, an outer column, a function's parameter, a variable.

use firesteel_catalog::Variable;
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::literal_sql;
use firesteel_grammar::ast::{Ident, span_of};
use firesteel_logical::Expr;
use firesteel_types::Value;

use super::{Label, Typed};
use crate::frame::{Clause, Frame, Precedence};
use crate::names::quoted;
use crate::resolver::{Resolver, refuse};
use crate::scope::Binding;

pub(crate) const UNRESOLVED: &str = "UNRESOLVED_COLUMN.WITH_SUGGESTION";

/// What the first parts of a name refer to, and how many parts that took.
type Found = Option<(Typed, usize)>;

type Lookup<R> = fn(&mut R, &[Ident]) -> Result<Found>;

impl Resolver<'_> {
    pub fn column(&mut self, name: &[Ident]) -> Result<Typed> {
        let lookups: [Lookup<Self>; 6] = [
            Self::lambda_parameter,
            Self::local_column,
            Self::bare_function,
            Self::outer_column,
            Self::function_parameter,
            Self::variable_reference,
        ];
        for lookup in lookups {
            let Some((mut typed, length)) = lookup(self, name)? else { continue };
            typed.expr.span = span_of(name);
            for field in &name[length..] {
                typed = self.field(typed, field)?.labelled(Label::Path(field.text.clone()));
            }
            return Ok(typed);
        }
        let frames = self.frames.iter().rev().take(2);
        let scopes = frames.flat_map(|frame| [&frame.inputs, &frame.aliases]).chain([&self.parameters]);
        Err(unresolved_column(name, scopes.flat_map(|scope| &scope.bindings)))
    }

    fn lambda_parameter(&mut self, name: &[Ident]) -> Result<Found> {
        let mut parameters = self.frame().lambda_parameters.iter().rev();
        let parameter = parameters.find(|parameter| self.same_name(&parameter.name, &name[0].text));
        Ok(parameter.map(|parameter| {
            let typed = Typed::new(Expr::column(parameter), "namedlambdavariable()");
            (typed.labelled(Label::Reference(parameter.name.clone())), 1)
        }))
    }

    /// The input or alias of `frame` that a name starts with, its length, and whether it is an alias.
    fn find_in<'f>(&self, frame: &'f Frame, name: &[Ident]) -> Result<Option<(&'f Binding, usize, bool)>> {
        let input =
            || Ok(frame.inputs.find(name, self.case_sensitive)?.map(|(binding, length)| (binding, length, false)));
        let alias = || match frame.aliases.find(name, self.case_sensitive) {
            Err(_) if frame.clause == Clause::Select => {
                let message = format!("More than one earlier item of the select list is called {}.", quoted(name));
                refuse("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message, span_of(name))
            }
            Err(_) if frame.clause == Clause::OrderBy && matches!(input(), Ok(Some(_))) => Ok(None),
            found => Ok(found?.map(|(binding, length)| (binding, length, true))),
        };
        let alias_first = match &frame.precedence {
            Precedence::Inputs => false,
            Precedence::Aliases => !(frame.in_aggregate && self.is_hive()),
            Precedence::Keys(keys) => {
                !frame.in_aggregate && !matches!(input(), Ok(Some((key, ..))) if keys.contains(&key.column.id))
            }
        };
        if alias_first {
            alias()?.map_or_else(input, |found| Ok(Some(found)))
        } else {
            input()?.map_or_else(alias, |found| Ok(Some(found)))
        }
    }

    fn local_column(&mut self, name: &[Ident]) -> Result<Found> {
        let frame = self.frame();
        let Some((binding, length, is_alias)) = self.find_in(frame, name)? else { return Ok(None) };
        let spelt = name[length - 1].text.clone();
        if is_alias && frame.clause == Clause::Select {
            let class = match (frame.in_aggregate, frame.in_window) {
                (true, false) => "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC",
                (_, true) => "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW",
                _ => {
                    let typed = Typed::new(binding.expr(), format!("lateralAliasReference({spelt})"));
                    return Ok(Some((typed.labelled(Label::Reference(spelt)), length)));
                }
            };
            let message = format!("An aggregate or window function cannot read `{spelt}`, an alias of the same list.");
            return refuse(class, message, span_of(name));
        }
        let mut binding = binding.clone();
        binding.column.name = spelt;
        Ok(Some((Typed::new(binding.expr(), &**binding.name()).labelled(Label::Input(binding)), length)))
    }

    fn bare_function(&mut self, name: &[Ident]) -> Result<Found> {
        const BARE: [&str; 6] =
            ["current_date", "current_timestamp", "current_time", "current_user", "user", "session_user"];
        let [only] = name else { return Ok(None) };
        if only.is("grouping__id") {
            let typed = self.grouping_call(true, vec![], only.span)?;
            return Ok(Some((typed.labelled(Label::Reference(only.text.clone())), 1)));
        }
        match BARE.into_iter().find(|function| only.is(function)) {
            Some(function) => Ok(Some((self.bind(function.trim_start_matches("session_"), vec![], only.span)?, 1))),
            None => Ok(None),
        }
    }

    fn outer_column(&mut self, name: &[Ident]) -> Result<Found> {
        let Some(outer) = self.outer_frame() else { return Ok(None) };
        let found = match outer.clause {
            Clause::Having | Clause::OrderBy | Clause::Qualify if !self.frame().in_aggregate => {
                self.find_in(outer, name)?.map(|(binding, length, _)| (binding, length))
            }
            _ => outer.inputs.find(name, self.case_sensitive).map_err(|error| error.with_class(UNRESOLVED))?,
        };
        let Some((binding, length)) = found else { return Ok(None) };
        let typed = Typed::new(binding.expr(), format!("outer({})", binding.full_name()));
        let frame = self.frame_mut();
        // An aggregate of outer columns is the outer query's business.
        frame.outer_reads.extend((!frame.in_aggregate).then_some((frame.clause, span_of(name))));
        Ok(Some((typed.labelled(Label::Reference(name[length - 1].text.clone())), length)))
    }

    fn function_parameter(&mut self, name: &[Ident]) -> Result<Found> {
        if self.frames.len() > self.parameter_reach {
            return Ok(None);
        }
        Ok(self.parameters.find(name, self.case_sensitive)?.map(|(binding, length)| {
            let typed = Typed::new(binding.expr(), format!("outer({})", binding.full_name()));
            (typed.labelled(Label::Reference(binding.name().clone())), length)
        }))
    }

    fn variable_reference(&mut self, name: &[Ident]) -> Result<Found> {
        let Some(length) = (1..=name.len().min(3)).rev().find(|&length| self.variable(&name[..length]).is_some())
        else {
            return Ok(None);
        };
        let Some(Variable { data_type, value, .. }) = self.variable(&name[..length]).cloned() else { return Ok(None) };
        let spelt = name[length - 1].text.clone();
        let value = value.unwrap_or(Value::Null);
        let shown = literal_sql(&value, &data_type, self.settings);
        let text = format!("variablereference(system.session.{}={shown})", spelt.to_lowercase());
        self.uses.temporary_names.insert(spelt.to_lowercase().into());
        let expr = Expr { nullable: true, ..Expr::literal(value, data_type) };
        Ok(Some((Typed::new(expr, text).labelled(Label::Reference(spelt)), length)))
    }

    /// The position among `locals` of the variable of this name.
    pub fn local_variable(&self, name: &[Ident]) -> Option<usize> {
        let (last, label) = name.split_last()?;
        self.locals.iter().rposition(|local| {
            let has_label = |label: &Ident| local.label.as_deref().is_some_and(|own| label.is(own));
            last.is(&local.name) && label.len() < 2 && label.iter().all(has_label)
        })
    }

    pub fn variable(&self, name: &[Ident]) -> Option<&Variable> {
        match self.local_variable(name) {
            Some(position) => Some(&self.locals[position].variable),
            None => self.catalog.variable(&session_variable_name(name)?.text),
        }
    }
}

/// The last part of `name`, `session.name` or `system.session.name`.
pub(crate) fn session_variable_name(name: &[Ident]) -> Option<&Ident> {
    let (last, qualifier) = name.split_last()?;
    let is_session = qualifier.iter().rev().zip(["session", "system"]).all(|(part, expected)| part.is(expected));
    (is_session && qualifier.len() <= 2).then_some(last)
}

pub(crate) fn unresolved_column<'b>(name: &[Ident], known: impl IntoIterator<Item = &'b Binding>) -> Error {
    let spelling = |binding: &Binding| match binding.qualifier.last().filter(|_| name.len() > 1) {
        Some(table) => format!("{table}.{}", binding.name()),
        None => binding.name().to_string(),
    };
    let known: Vec<_> = known.into_iter().map(spelling).collect();
    let class = if known.is_empty() { "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION" } else { UNRESOLVED };
    let written = name.iter().map(|part| &*part.text).collect::<Vec<_>>().join(".");
    Error::new(class, format!("There is no column or variable {}.", quoted(name)))
        .with_nearest(&written, known.iter().map(String::as_str))
        .at(span_of(name))
}
