//! Fitting rows to a declared schema, and setting aside those that do not fit.

use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType;

use crate::schema::{Column, find};
use crate::sql;
use crate::step::{Flow, MAIN, Step};

impl Step<'_, '_> {
    /// Gives `rows` as the main output, bound to the schema if there is one: by name if they have all its names, and
    /// otherwise by position.
    pub fn give_bound(&mut self, rows: Flow) -> Result<()> {
        let Some(schema) = self.schema.clone() else { return self.give(MAIN, rows) };
        let span = self.settings.require("schema")?.span;
        let by_name = schema
            .columns
            .iter()
            .map(|column| rows.columns.iter().position(|given| given.name.eq_ignore_ascii_case(&column.name)));
        let positions = match by_name.collect::<Option<Vec<_>>>() {
            Some(positions) => positions,
            None if rows.columns.len() == schema.columns.len() => (0..rows.columns.len()).collect(),
            None => {
                let missing =
                    schema.columns.iter().filter(|column| find(&rows.columns, &column.name).is_none()).map(Column::sql);
                let counts = (rows.columns.len(), schema.columns.len());
                let message = format!(
                    "The rows lack {}, and have {} columns for the schema's {}.",
                    sql::list(missing),
                    counts.0,
                    counts.1
                );
                return Err(Error::new("SCHEMA_MISMATCH", message).at(span));
            }
        };
        let mut values = Vec::new();
        for (column, &position) in schema.columns.iter().zip(&positions) {
            let value =
                stored(&format!("c{position}"), &rows.columns[position], column).map_err(|error| error.at(span))?;
            values.push(format!("{value} AS {}", column.sql()));
        }
        let others =
            rows.columns.iter().enumerate().filter(|(position, _)| schema.is_dynamic && !positions.contains(position));
        values.extend(others.map(|(position, column)| format!("c{position} AS {}", column.sql())));
        let numbered = sql::list((0..rows.columns.len()).map(|position| format!("c{position}")));
        self.output(MAIN, &format!("SELECT {} FROM {} AS given({numbered})", sql::list(values), rows.view))
    }

    /// The schema's columns from `input`, by name; all of the input's if there is no schema.
    pub fn selection(&self, input: &Flow) -> Result<String> {
        let Some(schema) = &self.schema else { return Ok(input.names()) };
        let value = |column: &Column| Ok(format!("{} AS {}", self.carried(&input.columns, column)?, column.sql()));
        let others =
            input.columns.iter().filter(|column| schema.is_dynamic && find(&schema.columns, &column.name).is_none());
        Ok(sql::list(
            schema
                .columns
                .iter()
                .map(value)
                .chain(others.map(|column| Ok(column.sql())))
                .collect::<Result<Vec<_>>>()?,
        ))
    }

    /// The rows that a component prints or writes: its input, in its own schema's order, types and patterns.
    pub fn written_input(&mut self) -> Result<Flow> {
        let input = self.passing_input()?;
        self.view(&format!("SELECT {} FROM {}", self.selection(&input)?, input.view))
    }

    /// The value of the input's column of the same name, or else the column's default.
    pub fn carried(&self, input: &[Column], column: &Column) -> Result<String> {
        find(input, &column.name).map_or_else(|| self.default_of(column), |given| stored(&given.sql(), given, column))
    }

    /// Gives the `fields` of `from` as the main output, and the rows that have a problem as `reject`.
    /// `problems` are expressions that give a message or null.
    pub fn give_checked(&mut self, from: &str, fields: &[Field], mut problems: Vec<String>) -> Result<()> {
        problems.extend(fields.iter().filter_map(|field| field.problem.clone()));
        let values = sql::list(fields.iter().map(|field| format!("{} AS {}", field.value, field.name)));
        let names = sql::list(fields.iter().map(|field| &field.name));
        let problem = sql::list(problems.iter().map(String::as_str).chain(["string(NULL)"]));
        let mut rows = self.view(&format!("SELECT {values}, coalesce({problem}) AS `#problem` FROM {from}"))?;
        if self.settings.flag("die_on_error", !self.is_read("reject"))? {
            let stop = format!("raise_error(concat({}, `#problem`))", sql::string(&format!("{}: ", self.name())));
            self.output(
                "reject",
                &format!(
                    "SELECT {names}, string(NULL) AS errorCode, `#problem` AS errorMessage FROM {} WHERE false",
                    rows.view
                ),
            )?;
            return self.output(
                MAIN,
                &format!(
                    "SELECT {names} FROM {} WHERE CASE WHEN `#problem` IS NULL THEN true ELSE {stop} END",
                    rows.view
                ),
            );
        }
        if !self.is_read("reject") && !problems.is_empty() {
            let (counted, counts) = self.counted(&rows, &["`#problem` IS NOT NULL".into()])?;
            let name = self.name();
            rows = counted;
            self.afterwards(move |visit| {
                if counts.get(0) > 0 {
                    visit.caller.platform.report(format!(
                        "warning: {name} dropped {} bad rows. Link its reject output to see them.",
                        counts.get(0)
                    ));
                }
            });
        }
        let rows = self.fork(rows)?;
        self.output("reject", &format!("SELECT {names}, string(NULL) AS errorCode, `#problem` AS errorMessage FROM {} WHERE `#problem` IS NOT NULL", rows.view))?;
        self.output(MAIN, &format!("SELECT {names} FROM {} WHERE `#problem` IS NULL", rows.view))
    }

    /// A column read from text by Talend's rules: empty text stays so in a string, and is otherwise the default or null.
    pub fn parsed(&self, column: &Column, text: &str) -> Result<Field> {
        let default = column.default.as_ref().map(|_| self.default_of(column)).transpose()?;
        if column.data_type == DataType::String {
            return Ok(Field::sound(
                column,
                default.map_or_else(|| text.into(), |default| format!("coalesce(nullif({text}, ''), {default})")),
            ));
        }
        let mut spelt = text.to_owned();
        if column.data_type.is_numeric() {
            for (key, replacement) in [("thousands_separator", ""), ("decimal_separator", ".")] {
                spelt = self
                    .value(key)?
                    .map_or(spelt.clone(), |mark| format!("replace({spelt}, {}, '{replacement}')", sql::string(&mark)));
            }
        }
        let (value, name) = (column.parse(&spelt, self.flag("check_dates")?), &column.name);
        let when_empty = if column.is_primitive() && default.is_none() {
            sql::string(&format!("The column `{name}` is empty."))
        } else {
            "NULL".into()
        };
        let unfit = format!(
            "concat({}, {text}, {})",
            sql::string(&format!("The column `{name}` holds \"")),
            sql::string(&format!("\", which is no {}.", column.data_type.sql()))
        );
        Ok(Field {
            name: column.sql(),
            value: format!("CASE WHEN {text} != '' THEN {value} ELSE {} END", default.as_deref().unwrap_or("NULL")),
            problem: Some(format!(
                "CASE WHEN coalesce({text}, '') = '' THEN {when_empty} WHEN {value} IS NULL THEN {unfit} END"
            )),
        })
    }
}

/// One column of [`Step::give_checked`].
pub(crate) struct Field {
    pub name: String,
    pub value: String,
    pub problem: Option<String>,
}

impl Field {
    pub fn sound(column: &Column, value: String) -> Self {
        Self { name: column.sql(), value, problem: None }
    }
}

/// `value`, of column `from`, in the type of column `to`. A value that does not fit stops the job.
pub(super) fn stored(value: &str, from: &Column, to: &Column) -> Result<String> {
    let (a, b) = (&from.data_type, &to.data_type);
    let converted = match (a, b) {
        _ if a.same_type(b) => return Ok(value.into()),
        (DataType::Null, _) => return Ok(sql::cast(value, b)),
        (_, DataType::String) if !a.is_nested() => {
            return Ok(Column { pattern: to.pattern.clone().or(from.pattern.clone()), ..from.clone() }.format(value));
        }
        (DataType::String, _) if !b.is_nested() => to.parse(value, true),
        _ if a.is_numeric() && b.is_numeric()
            || a.is_datetime() && b.is_datetime()
            || a.is_nested() && b.is_nested() =>
        {
            format!("try_cast({value} AS {})", b.as_nullable().sql())
        }
        _ => {
            return Err(Error::new(
                "SCHEMA_MISMATCH",
                format!("`{}` is {}, which cannot be stored in `{}` as {}.", from.name, a.sql(), to.name, b.sql()),
            ));
        }
    };
    let message = sql::string(&format!(" does not fit the column `{}`, which is {}.", to.name, b.sql()));
    Ok(format!(
        "CASE WHEN {value} IS NOT NULL THEN coalesce({converted}, raise_error(concat(string({value}), {message}))) END"
    ))
}
