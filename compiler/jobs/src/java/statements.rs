//! Java statements: as expressions for each row of a tJavaRow, and carried out one by one for a tJava.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_job_grammar::code::{Expr, Statement};
use firesteel_types::{DataType, Field};

use super::operators::{choice, class_type};
use super::{Java, Typed};
use crate::run::Visit;
use crate::schema::Column;
use crate::sql;

/// For each variable that has been assigned, the condition under which it has.
pub(crate) type Assigned = BTreeMap<String, String>;

impl Java<'_> {
    /// Follows the statements for all rows at once: after an `if`, a variable is a choice between its two values.
    /// `outputs` are the variables that exist beforehand, and have no value yet.
    pub fn follow(
        &mut self,
        statements: &[Statement],
        outputs: &BTreeMap<String, &Column>,
        assigned: &mut Assigned,
    ) -> Result<()> {
        for statement in statements {
            match statement {
                Statement::Assign { declared, name, value } => {
                    let value = match outputs.get(name) {
                        Some(column) => Typed::of(column, self.compile(value)?.assigned_to(column, Span::NONE)?),
                        None if declared.is_none() && !assigned.contains_key(name) => {
                            let error = Error::not_implemented(format_args!("Assigning to `{name}` for each row"));
                            return Err(error.with_nearest(name, outputs.keys().map(String::as_str)));
                        }
                        None => self.local(declared.as_deref(), name, value)?,
                    };
                    assigned.insert(name.clone(), "true".into());
                    self.define(name.clone(), value);
                }
                Statement::If(condition, then, otherwise) => {
                    let condition = Self::truth(&self.compile(condition)?)?;
                    let [mut yes, mut no] = [(); 2].map(|()| (self.branch(), assigned.clone()));
                    yes.0.follow(then, outputs, &mut yes.1)?;
                    no.0.follow(otherwise, outputs, &mut no.1)?;
                    for name in yes.1.keys().chain(no.1.keys()) {
                        let [(a, when_a), (b, when_b)] = [&yes, &no].map(|(java, assigned)| {
                            let value =
                                java.names.get(name).cloned().unwrap_or(Typed::new("NULL".into(), DataType::Null));
                            (value, assigned.get(name).map_or("false", String::as_str))
                        });
                        self.define(name.clone(), if a.sql == b.sql { a } else { choice(&condition, &a, &b)? });
                        assigned.insert(
                            name.clone(),
                            if when_a == when_b {
                                when_a.into()
                            } else {
                                format!("if({condition}, {when_a}, {when_b})")
                            },
                        );
                    }
                }
                Statement::Call(_) => return Err(Error::not_implemented("A call for its effect on each row")),
            }
        }
        Ok(())
    }

    pub fn value_of(&self, name: &str) -> Option<&Typed> {
        self.names.get(name)
    }

    /// The value of a variable, in the type that it was declared with.
    fn local(&self, declared: Option<&str>, name: &str, value: &Expr) -> Result<Typed> {
        let data_type = match declared {
            Some(class) => {
                class_type(class).ok_or_else(|| Error::not_implemented(format_args!("A variable of class {class}")))?
            }
            None => self.compile(&Expr::Name(name.into()))?.data_type,
        };
        let (value, column) = (self.compile(value)?, Column::from(&Field::new(name, data_type.clone(), true)));
        Ok(Typed { nullable: value.nullable, ..Typed::new(value.assigned_to(&column, Span::NONE)?, data_type) })
    }
}

impl Visit<'_> {
    /// A job that is only checked takes both branches of an `if`.
    pub fn perform(&mut self, statements: &[Statement], span: Span) -> Result<()> {
        for statement in statements {
            let java = Java::new(self);
            match statement {
                Statement::Assign { declared, name, value } => {
                    let value = self.frozen(java.local(declared.as_deref(), name, value)?, span)?;
                    self.variables.insert(name.clone(), value);
                }
                Statement::If(condition, then, otherwise) => {
                    let condition = Java::truth(&java.compile(condition)?)?;
                    let holds = self
                        .runs()
                        .then(|| self.evaluate(&condition, span))
                        .transpose()?
                        .and_then(|value| value.as_bool());
                    for (_, branch) in
                        [(true, then), (false, otherwise)].into_iter().filter(|(wanted, _)| holds != Some(!wanted))
                    {
                        self.perform(branch, span)?;
                    }
                }
                Statement::Call(Expr::Call { target: Some(target), name, args }) => {
                    let args = args.iter().map(|arg| java.compile(arg)).collect::<Result<Vec<_>>>()?;
                    let target = if let Expr::Name(target) = &**target { target.as_str() } else { "" };
                    match (target, name.as_str(), &args[..]) {
                        ("globalMap", "put", [key, value]) => {
                            let (key, value) = (java.constant_text(key)?, self.frozen(value.clone(), span)?);
                            self.globals.insert(key, value);
                        }
                        ("System.out" | "System.err", "print" | "println", [] | [_]) if !self.runs() => {}
                        ("System.out" | "System.err", "print" | "println", [] | [_]) => {
                            let text =
                                self.evaluate(&args.first().map_or_else(|| sql::string(""), Typed::printed), span)?;
                            let text = text.as_str().unwrap_or_default();
                            match target {
                                "System.out" => self
                                    .caller
                                    .platform
                                    .say(&format!("{text}{}", if name == "println" { "\n" } else { "" }))?,
                                _ => self.caller.platform.report(text.into()),
                            }
                        }
                        _ => return Err(Error::not_implemented(format_args!("Calling `{name}` for its effect"))),
                    }
                }
                Statement::Call(_) => return Err(Error::not_implemented("Calling a method of the job")),
            }
        }
        Ok(())
    }
}
