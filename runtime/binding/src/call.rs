//! A call while it is being bound.

use std::ops::Deref;

use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Context, ScalarKernel, Volatility};
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Field, Settings, Value};
use firesteel_vector::Vector;

use crate::cast::{CastMode, cast_argument};
use crate::coercion::common_type;
use crate::declaration::wrong_count;
use crate::logic::specialized;
use crate::rows::{self, RowFunction, RowWriter};
use crate::signature::{Parameter, named_type};
use crate::{Argument, Logic, Naming, Signature, Term, TermKind, literal_name};

/// An argument, as far as it has been cast, or a default.
#[derive(Clone, Debug)]
pub struct Operand {
    argument: Argument,
    pub term: Term,
    pub naming: Naming,
    /// It is a constant, or a cast of one.
    folds: bool,
}

impl Deref for Operand {
    type Target = Argument;

    fn deref(&self) -> &Argument {
        &self.argument
    }
}

impl Operand {
    pub(crate) fn argument(position: usize, argument: &Argument) -> Self {
        Self {
            argument: argument.clone(),
            term: Term::argument(position, argument),
            naming: Naming::argument(position),
            folds: argument.constant.is_some(),
        }
    }

    pub fn literal(value: Value, data_type: DataType) -> Self {
        Self {
            naming: Naming::text(literal_name(&value, &data_type, &Settings::default())),
            term: Term::literal(value.clone(), data_type.clone()),
            argument: Argument::literal(value, data_type),
            folds: true,
        }
    }

    pub fn data_type(&self) -> &DataType {
        &self.argument.data_type
    }

    /// The same operand as another term, which it is still named as.
    pub fn replaced(&self, term: Term) -> Self {
        let (data_type, nullable) = (term.data_type.clone(), term.nullable);
        let argument = Argument { data_type, nullable, constant: None, is_literal: false, ..self.argument.clone() };
        Self { argument, term, naming: self.naming.clone(), folds: self.folds && self.lambda_arity.is_none() }
    }

    pub fn cast(&self, to: &DataType, settings: &Settings) -> Result<Self> {
        self.cast_as(to, CastMode::Implicit, settings)
    }

    pub fn cast_as(&self, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Self> {
        if self.data_type() == to && mode == CastMode::Implicit {
            return Ok(self.clone());
        }
        let mut cast = self.replaced(cast_argument(self.term.clone(), self, to, mode, settings)?);
        // A constant that does not convert is left to fail when, and if, the cast runs.
        if let (Some(value), TermKind::Call(function, _)) = (&self.constant, &cast.term.kind)
            && let (ScalarKernel::Plain(kernel), true) =
                (&function.kernel, function.is_cast() && self.data_type() != to)
        {
            let converted = kernel.evaluate(&[Vector::constant(value, self.data_type(), 1)], 1, &Context::default());
            cast.argument.constant = converted.ok().map(|converted| converted.value(0, to));
        }
        Ok(cast)
    }
}

/// Resolves the body of the lambda at a position among the arguments, given the types of its parameters.
pub type ResolveLambda<'a> = &'a mut dyn FnMut(usize, &[Field]) -> Result<Argument>;

pub struct Call<'a> {
    /// As the user spelt it, in lower case.
    pub name: &'static str,
    pub args: Vec<Operand>,
    pub settings: &'a Settings,
    pub resolve_lambda: Option<ResolveLambda<'a>>,
    /// The function's first name.
    pub canonical_name: &'static str,
    result: Option<DataType>,
    template: String,
    naming: Option<Naming>,
    volatility: Volatility,
    variant: String,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        name: &'static str,
        signature: Signature,
        template: Option<&str>,
        operands: Vec<(Parameter, Operand)>,
        settings: &'a Settings,
    ) -> Result<Self> {
        let mut call = Self {
            name,
            args: Vec::with_capacity(operands.len()),
            settings,
            resolve_lambda: None,
            canonical_name: signature.names().next().unwrap_or(name),
            result: signature.result().and_then(named_type),
            template: template.map_or_else(|| format!("{name}($*)"), String::from),
            naming: None,
            volatility: Volatility::Immutable,
            variant: String::new(),
        };
        for (parameter, operand) in operands {
            let (described, given) = (format_args!("`{}` of `{name}`", parameter.name), operand.data_type());
            if operand.lambda_arity.is_some() && parameter.types != "lambda" {
                let class = "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION";
                return Err(Error::new(class, format!("{described} cannot be a lambda.")));
            }
            let target = parameter.target(given, settings.ansi()).ok_or_else(|| {
                let wanted = parameter.types.to_uppercase().replace('|', " or ");
                let message = format!("{described} must be {wanted}, not {}.", given.sql());
                Error::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message)
            })?;
            if parameter.is_constant && operand.constant.is_none() {
                return Err(Error::new(
                    "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT",
                    format!("{described} must be a constant."),
                ));
            }
            if call.result.is_none() && signature.result() == Some(parameter.name) {
                call.result = Some(target.clone());
            }
            call.args.push(operand.cast(&target, settings)?);
        }
        Ok(call)
    }

    pub fn ansi(&self) -> bool {
        self.settings.ansi()
    }

    /// Whether this is the `try_` form of a function.
    pub fn is_try(&self) -> bool {
        self.name.starts_with("try_")
    }

    /// Whether bad input is an error rather than a null.
    pub fn raises(&self) -> bool {
        self.ansi() && !self.is_try()
    }

    pub fn zone(&self) -> Result<Zone> {
        Zone::of_session(self.settings)
    }

    pub fn type_of(&self, position: usize) -> DataType {
        self.args[position].data_type().clone()
    }

    pub fn term(&self, position: usize) -> Term {
        self.args[position].term.clone()
    }

    pub fn terms(&self) -> Vec<Term> {
        self.args.iter().map(|arg| arg.term.clone()).collect()
    }

    /// The value of an argument, if there is such an argument and it is constant.
    pub fn constant(&self, position: usize) -> Option<&Value> {
        self.args.get(position)?.constant.as_ref()
    }

    pub fn cast(&mut self, position: usize, to: &DataType) -> Result<()> {
        self.args[position] = self.args[position].cast(to, self.settings)?;
        Ok(())
    }

    /// Casts the arguments at `positions` to their common type, and returns it.
    pub fn unify(&mut self, positions: impl Iterator<Item = usize> + Clone) -> Result<DataType> {
        self.unify_by(positions, common_type)
    }

    pub fn unify_by(
        &mut self,
        mut positions: impl Iterator<Item = usize> + Clone,
        rule: fn(&[DataType], &Settings) -> Option<DataType>,
    ) -> Result<DataType> {
        let types: Vec<_> = positions.clone().map(|position| self.type_of(position)).collect();
        let common = rule(&types, self.settings).ok_or_else(|| {
            let types = types.iter().map(DataType::sql).collect::<Vec<_>>().join(", ");
            let message = format!("The arguments of `{}` have no type in common: {types}.", self.name);
            Error::new("DATATYPE_MISMATCH.DATA_DIFF_TYPES", message)
        })?;
        positions.try_for_each(|position| self.cast(position, &common))?;
        Ok(common)
    }

    pub fn wrong_count(&self) -> Error {
        wrong_count(self.name, self.args.len())
    }

    /// An error that says that the function does not take arguments of these types.
    pub fn mismatch(&self, class: &'static str) -> Error {
        let types = self.args.iter().map(|arg| arg.data_type().sql()).collect::<Vec<_>>().join(" and ");
        Error::new(class, format!("`{}` does not take {types}.", self.name))
    }

    pub fn unexpected_types(&self) -> Error {
        self.mismatch("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
    }

    pub fn require_orderable(&self, data_type: &DataType) -> Result<()> {
        let message = || format!("`{}` cannot compare values of type {}.", self.name, data_type.sql());
        if data_type.is_orderable() {
            Ok(())
        } else {
            Err(Error::new("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message()))
        }
    }

    /// Names the result after the arguments as they now stand, whatever becomes of them later.
    pub fn name_as(&mut self, template: &str) -> &mut Self {
        self.naming =
            Some(Naming::template(template, &self.args.iter().map(|arg| arg.naming.clone()).collect::<Vec<_>>()));
        self
    }

    /// As [`Self::name_as`], by the declared template.
    pub fn keep_name(&mut self) -> &mut Self {
        if self.naming.is_none() {
            self.name_as(&self.template.clone());
        }
        self
    }

    pub fn set_naming(&mut self, naming: Naming) {
        self.naming = Some(naming);
    }

    pub fn naming(&mut self) -> Naming {
        self.keep_name().naming.clone().unwrap_or_default()
    }

    pub fn returns(&mut self, data_type: DataType) -> &mut Self {
        self.result = Some(data_type);
        self
    }

    pub fn result(&self) -> Result<DataType> {
        self.result.clone().ok_or_else(|| Error::internal(format!("`{}` has no result type.", self.name)))
    }

    pub fn volatility(&mut self, volatility: Volatility) -> &mut Self {
        self.volatility = volatility;
        self
    }

    /// What the binder took out of the arguments, and which still tells this call from another.
    pub fn variant(&mut self, variant: String) -> &mut Self {
        self.variant = variant;
        self
    }

    /// The call, as `logic` over all its arguments.
    pub fn with(&mut self, logic: Logic) -> Result<Term> {
        // Spark sees the null before it tries a cast that would fail.
        let has_null = self.args.iter().any(|arg| arg.constant == Some(Value::Null));
        if logic.strict && has_null && self.args.iter().all(|arg| arg.folds) {
            return self.result().map(Term::null);
        }
        Ok(logic.apply_with(self.canonical_name, self.terms(), self.result()?, |function| {
            (function.volatility, function.variant) = (self.volatility, self.variant.as_str().into());
        }))
    }

    /// Resolves the lambda at `position` for parameters of these types, of which it may leave out the last `optional`.
    pub fn lambda(&mut self, position: usize, parameters: &[(DataType, bool)], optional: usize) -> Result<()> {
        let operand = &self.args[position];
        let (Some(arity), TermKind::Argument(at)) = (operand.lambda_arity, &operand.term.kind) else { return Ok(()) };
        if arity > parameters.len() || arity + optional < parameters.len() {
            let message =
                format!("The lambda of `{}` must have {} parameters, not {arity}.", self.name, parameters.len());
            return Err(Error::new("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message));
        }
        let fields: Vec<_> =
            parameters[..arity].iter().map(|(of, nullable)| Field::new("", of.clone(), *nullable)).collect();
        let resolve = self.resolve_lambda.as_mut().ok_or_else(|| Error::internal("Nothing resolves this lambda."))?;
        self.args[position] = operand.replaced(Term::argument(*at, &resolve(*at, &fields)?));
        Ok(())
    }

    pub fn map<A>(&mut self, function: impl RowFunction<A>) -> Result<Term> {
        self.with(rows::map(function))
    }

    pub fn write<A>(&mut self, function: impl RowWriter<Vec<u8>, A>) -> Result<Term> {
        self.with(rows::write(function))
    }

    /// The call, as the logic that `prepare` makes from the values at `positions` and that takes the other arguments.
    ///
    /// `prepare` runs once if they are constant, and otherwise once for each distinct value. It never sees a null.
    pub fn prepare(
        &mut self,
        positions: &'static [usize],
        prepare: impl Fn(&[Value]) -> Result<Logic> + Send + Sync + 'static,
    ) -> Result<Term> {
        let logic = self.prepared(positions, Box::new(prepare))?;
        self.with(logic)
    }

    /// As [`Self::prepare`], from the one string argument at `position`.
    pub fn prepare_text(
        &mut self,
        position: usize,
        prepare: impl Fn(&str) -> Result<Logic> + Send + Sync + 'static,
    ) -> Result<Term> {
        const POSITIONS: &[usize] = &[0, 1, 2, 3, 4, 5, 6];
        self.prepare(&POSITIONS[position..=position], move |values| prepare(values[0].as_str().unwrap_or_default()))
    }

    pub fn prepared(&self, positions: &'static [usize], prepare: crate::logic::Prepare) -> Result<Logic> {
        let constants: Option<Vec<_>> = positions.iter().map(|&position| self.constant(position).cloned()).collect();
        let has_null = self.args.iter().any(|arg| arg.constant.as_ref().is_some_and(Value::is_null));
        match constants.filter(|_| !has_null) {
            Some(constants) => Ok(prepare(&constants)?.ignoring(positions)),
            None => Ok(specialized(positions, prepare)),
        }
    }
}
