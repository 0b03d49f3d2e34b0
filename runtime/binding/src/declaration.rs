//! Declaring functions, and finding the declaration that a call means.

use firesteel_diagnostic::{Error, Result};
use firesteel_types::Settings;
use foldhash::HashMap;

use crate::call::{Call, Operand};
use crate::signature::Parameter;
use crate::{Argument, Signature, Term};

/// All there is to one form of a function. `T` is what binding it gives.
pub struct Declaration<T = Term> {
    pub signature: Signature,
    pub doc: &'static str,
    /// An expression, and what `spark-sql` prints for it in UTC.
    pub example: (&'static str, &'static str),
    pub bind: fn(&mut Call<'_>) -> Result<T>,
    naming: Option<&'static str>,
    names_aliases: bool,
}

impl<T> Declaration<T> {
    pub const fn new(signature: &'static str, bind: fn(&mut Call<'_>) -> Result<T>) -> Self {
        Self { signature: Signature(signature), doc: "", example: ("", ""), bind, naming: None, names_aliases: false }
    }

    pub const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    pub const fn example(self, expression: &'static str, result: &'static str) -> Self {
        Self { example: (expression, result), ..self }
    }

    /// How a call by the first name names its column, if not `name($*)`. See [`crate::Naming::template`].
    pub const fn named(self, template: &'static str) -> Self {
        Self { naming: Some(template), ..self }
    }

    /// As [`Self::named`], for a call by any of the names.
    pub const fn all_named(self, template: &'static str) -> Self {
        Self { naming: Some(template), names_aliases: true, ..self }
    }
}

/// Functions that the manual lists together.
pub struct Family<T: 'static = Term> {
    pub title: &'static str,
    pub parts: &'static [&'static [Declaration<T>]],
}

impl<T> Family<T> {
    pub fn declarations(&self) -> impl Iterator<Item = &'static Declaration<T>> {
        self.parts.iter().copied().flatten()
    }
}

pub struct Registry<T: 'static = Term> {
    forms: HashMap<&'static str, Vec<&'static Declaration<T>>>,
}

impl<T> Registry<T> {
    pub fn new(families: &[Family<T>]) -> Self {
        let mut forms = HashMap::<_, Vec<_>>::with_capacity_and_hasher(512, Default::default());
        for declaration in families.iter().flat_map(Family::declarations) {
            declaration.signature.names().for_each(|name| forms.entry(name).or_default().push(declaration));
        }
        Self { forms }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.forms.keys().copied()
    }

    /// The forms of the function `name`, in any case.
    pub fn forms(&self, name: &str) -> &[&'static Declaration<T>] {
        self.forms.get(name.to_ascii_lowercase().as_str()).map_or(&[], Vec::as_slice)
    }

    /// The first form that takes `arguments` as they are, or else the first that they can be cast for.
    pub fn resolve<'a>(
        &self,
        name: &str,
        arguments: &[Argument],
        settings: &'a Settings,
    ) -> Result<(&'static Declaration<T>, Call<'a>)> {
        let Some((&name, forms)) = self.forms.get_key_value(name.to_ascii_lowercase().as_str()) else {
            return Err(Error::new("UNRESOLVED_ROUTINE", format!("There is no function `{name}`."))
                .with_nearest(name, self.names()));
        };
        let (mut candidates, mut refusal) = (Vec::new(), None);
        for &form in forms {
            match arrange(name, &form.signature.parameters(), arguments) {
                Ok(operands) => candidates.push((form, operands)),
                Err(error) => refusal = Some(error),
            }
        }
        let all = |operands: &[(Parameter, Operand)], test: &dyn Fn(&Parameter, &Operand) -> bool| {
            operands.iter().all(|(parameter, operand)| test(parameter, operand))
        };
        let takes = |parameter: &Parameter, operand: &Operand| parameter.accepts(operand.data_type());
        let casts =
            |parameter: &Parameter, operand: &Operand| parameter.target(operand.data_type(), settings.ansi()).is_some();
        let chosen = candidates.iter().position(|(_, operands)| all(operands, &takes));
        let chosen = chosen.or_else(|| candidates.iter().position(|(_, operands)| all(operands, &casts)));
        let usage = || forms.iter().map(|form| form.signature.0).collect::<Vec<_>>().join("\n");
        let Some((form, operands)) = candidates.into_iter().nth(chosen.unwrap_or(0)) else {
            return Err(refusal.unwrap_or_else(|| Error::internal("A function has no forms.")).with_help(usage()));
        };
        let is_named = form.names_aliases || form.signature.names().next() == Some(name);
        let call = Call::new(name, form.signature, form.naming.filter(|_| is_named), operands, settings);
        Ok((form, call.map_err(|error| error.with_help(usage()))?))
    }
}

/// Pairs each argument with its parameter, and fills in the defaults.
fn arrange(name: &str, parameters: &[Parameter], arguments: &[Argument]) -> Result<Vec<(Parameter, Operand)>> {
    let positional = arguments.iter().take_while(|argument| argument.parameter.is_none()).count();
    let repeated = parameters.last().filter(|last| last.is_repeated);
    let required = parameters.iter().filter(|parameter| !parameter.is_optional).count();
    let has_names = positional < arguments.len();
    if (arguments.len() < required && !has_names) || (positional > parameters.len() && repeated.is_none()) {
        return Err(wrong_count(name, arguments.len()));
    }
    let mut slots: Vec<Option<usize>> = (0..positional).map(Some).collect();
    slots.resize(positional.max(parameters.len()), None);
    for (position, argument) in arguments.iter().enumerate().skip(positional) {
        let Some(wanted) = &argument.parameter else {
            return Err(Error::new(
                "UNEXPECTED_POSITIONAL_ARGUMENT",
                "An argument without a name follows one with a name.",
            ));
        };
        let slot =
            parameters.iter().position(|parameter| parameter.name.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
                Error::new("UNRECOGNIZED_PARAMETER_NAME", format!("`{name}` has no parameter `{wanted}`."))
            })?;
        if slots[slot].replace(position).is_some() {
            return Err(Error::new("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", format!("`{wanted}` is given twice.")));
        }
    }
    let mut operands = Vec::with_capacity(slots.len());
    for (slot, parameter) in slots.into_iter().zip(parameters.iter().chain(repeated.into_iter().cycle())) {
        match (slot, parameter.default_value()) {
            (Some(position), _) => operands.push((*parameter, Operand::argument(position, &arguments[position]))),
            (None, Some((value, data_type))) => operands.push((*parameter, Operand::literal(value, data_type))),
            (None, None) if parameter.is_optional => {}
            (None, None) => {
                return Err(Error::new(
                    "REQUIRED_PARAMETER_NOT_FOUND",
                    format!("`{name}` needs `{}`.", parameter.name),
                ));
            }
        }
    }
    Ok(operands)
}

pub(crate) fn wrong_count(name: &str, count: usize) -> Error {
    let noun = if count == 1 { "argument" } else { "arguments" };
    Error::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", format!("`{name}` does not take {count} {noun}."))
}
