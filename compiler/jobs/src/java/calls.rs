//! Finding the routine or method that a call means.

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::code::Expr;
use firesteel_types::DataType;

use super::operators::{class_type, converted, rank};
use super::routines::ROUTINES;
use super::{Java, Typed, mismatch};
use crate::sql;

impl Java<'_> {
    pub(super) fn call(&self, target: Option<&Expr>, name: &str, written: &[Expr]) -> Result<Typed> {
        let mut args = written.iter().map(|arg| self.compile(arg)).collect::<Result<Vec<_>>>()?;
        let name = match target {
            // A capital starts a class's name, and a package's may come before it.
            Some(Expr::Name(path)) if self.lookup(path).is_none() && (path == "globalMap" || self.is_class(path)) => {
                format!("{}.{name}", path.rsplit('.').next().unwrap_or(path))
            }
            Some(receiver) => {
                let receiver = self.compile(receiver)?;
                args.insert(0, Typed { sql: receiver.present(), nullable: false, ..receiver });
                format!(".{name}")
            }
            None => name.into(),
        };
        match (name.as_str(), &args[..]) {
            ("globalMap.get", [key]) => Ok(self
                .visit
                .globals
                .get(&self.constant_text(key)?)
                .cloned()
                .unwrap_or(Typed::new("NULL".into(), DataType::Null))),
            ("Numeric.sequence", [sequence, start, step]) => self.sequence(&self.constant_text(sequence)?, start, step),
            // Objects of two classes are never equal.
            (".equals", [a, b])
                if std::mem::discriminant(&a.data_type) != std::mem::discriminant(&b.data_type)
                    || a.is_char != b.is_char && b.sql.starts_with('\'') && b.is_char =>
            {
                Ok(Typed::certain(format!("({} IS NULL)", a.sql), DataType::Boolean))
            }
            _ => self.routine(&name, &args),
        }
    }

    fn is_class(&self, path: &str) -> bool {
        let is_row = |known: &String| known.split('.').next() == path.split('.').next();
        path.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase))
            && super::routines::constant(path).is_none()
            && !self.names.keys().chain(self.visit.variables.keys()).any(is_row)
    }

    pub(super) fn constant_text(&self, value: &Typed) -> Result<String> {
        let text = self.visit.text_of(value, Default::default()).ok().flatten();
        text.ok_or_else(|| Error::not_implemented("A name that is computed from a row"))
    }

    /// It numbers the rows, which is right only where it is the sequence's one reader and every row reaches it.
    fn sequence(&self, name: &str, start: &Typed, step: &Typed) -> Result<Typed> {
        if self.is_conditional || !self.visit.sequences.borrow_mut().insert(name.into()) {
            return Err(Error::not_implemented(
                "A sequence that is drawn from in a branch, in a loop or in two places",
            ));
        }
        let (start, step) = (converted(start, &DataType::Int), converted(step, &DataType::Int));
        Ok(Typed::certain(
            format!("({start} + {step} * (row_number() OVER (ORDER BY monotonically_increasing_id()) - 1))"),
            DataType::Int,
        ))
    }

    fn routine(&self, name: &str, args: &[Typed]) -> Result<Typed> {
        let mut overloads = ROUTINES
            .iter()
            .filter_map(|(signature, body)| Some((signature.strip_prefix(name)?.strip_prefix('(')?, *body)))
            .peekable();
        if overloads.peek().is_none() {
            let known = ROUTINES.iter().filter_map(|(signature, _)| signature.split('(').next());
            return Err(Error::not_implemented(format_args!("Java's `{}`", name.trim_start_matches('.')))
                .with_nearest(name, known));
        }
        let applied = overloads.find_map(|(signature, body)| {
            let (parameters, result) = signature.split_once(") ")?;
            let parameters: Vec<_> = parameters.split(", ").filter(|parameter| !parameter.is_empty()).collect();
            let operands = parameters
                .iter()
                .zip(args)
                .map(|(parameter, arg)| operand(parameter, arg))
                .collect::<Option<Vec<_>>>()?;
            let data_type = class_type(result.trim_end_matches('?'))?;
            (parameters.len() == args.len()).then(|| Typed {
                nullable: result.ends_with('?'),
                ..Typed::new(self.filled(body, &operands), data_type)
            })
        });
        applied.ok_or_else(|| {
            mismatch(format!(
                "No `{}` here takes ({}).",
                name.trim_start_matches('.'),
                sql::list(args.iter().map(|arg| arg.data_type.sql()))
            ))
        })
    }

    /// `#0` is the first operand, and `#r` a random number.
    fn filled(&self, body: &str, operands: &[String]) -> String {
        sql::fill(body, &|mark| {
            mark.parse().map_or_else(|_| self.random(), |position: usize| operands[position].clone())
        })
    }
}

/// An argument as the routine wants it, if it takes one of that type. Null fails unless the parameter ends with `?`.
fn operand(parameter: &str, arg: &Typed) -> Option<String> {
    let (class, takes_null) = parameter.strip_suffix('?').map_or((parameter, false), |class| (class, true));
    let value = |typed: &Typed| if takes_null { typed.sql.clone() } else { typed.present() };
    match (class, class_type(class)) {
        ("Object", _) => Some(value(arg)),
        ("Printed", _) => Some(arg.printed()),
        (_, Some(to)) if arg.data_type == DataType::Null => Some(value(&Typed::new(sql::cast("NULL", &to), to))),
        (_, Some(DataType::Decimal(_))) => matches!(arg.data_type, DataType::Decimal(_)).then(|| value(arg)),
        (_, Some(DataType::Timestamp)) => arg.data_type.is_datetime().then(|| value(arg)),
        (_, Some(to)) if arg.data_type == to => Some(value(arg)),
        (_, to) => rank(&arg.data_type)
            .zip(rank(to.as_ref()?))
            .is_some_and(|(from, to)| from < to)
            .then(|| Some(converted(arg, &to?)))?,
    }
}
