//! Data frames: queries that have been resolved but not run.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use firesteel_catalog::{GLOBAL_TEMP, QualifiedName, Relation};
use firesteel_diagnostic::{Error, Result, Source};
use firesteel_logical::{Plan, Query};
use firesteel_physical::MemoryTable;
use firesteel_scalars::{Zone, decimal};
use firesteel_types::{DataType, Field, Fields, Settings, Value};
use firesteel_vector::interchange::{import, sql_type};
use firesteel_vector::{Batch, array_of_values};

use crate::engine::guarded;
use crate::rows::Listing;
use crate::{Rows, Session, Stage};

/// What Spark's `show()` prints unless told otherwise.
const SHOWN_ROWS: usize = 20;
const SHOWN_CHARACTERS: usize = 20;

/// Lazy, as in Spark: each action reads the files as they are then.
#[derive(Clone)]
pub struct DataFrame {
    pub(crate) session: Session,
    pub(crate) query: Query,
    pub(crate) settings: Settings,
    pub(crate) listing: Listing,
    /// The texts that the query's spans point into.
    pub(crate) sources: Vec<Arc<Source>>,
}

impl Session {
    /// A data frame of rows that each have one value for each of `fields`.
    pub fn create_data_frame<Row>(
        &self,
        fields: impl Into<Fields>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Result<DataFrame>
    where
        Row: IntoIterator<Item: Into<Value>>,
    {
        let fields = fields.into();
        let rows: Vec<Vec<Value>> = rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect();
        for (number, row) in (1..).zip(&rows) {
            if row.len() != fields.len() {
                let message = format!("Row {number} has {} values, but there are {} columns.", row.len(), fields.len());
                return Err(Error::new("FIELD_STRUCT_LENGTH_MISMATCH", message));
            }
            if let Some((value, field)) =
                row.iter().zip(fields.iter()).find(|(value, field)| !fits(value, &field.data_type, field.nullable))
            {
                let (name, expected, not_null) =
                    (&field.name, field.data_type.sql(), if field.nullable { "" } else { " NOT NULL" });
                let message = format!("Row {number} has {value:?} for column `{name}`, which is {expected}{not_null}.");
                return Err(Error::new("FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME", message));
            }
        }
        let column = |(at, field): (usize, &Field)| {
            array_of_values(&rows.iter().map(|row| &row[at]).collect::<Vec<_>>(), &field.data_type).into()
        };
        let batch = Batch::new(fields.iter().enumerate().map(column).collect(), rows.len());
        Ok(self.in_memory(fields, vec![batch]))
    }

    /// A data frame of Arrow batches that all have `schema`. Numbers and string views are not copied.
    pub fn create_data_frame_from_arrow(
        &self,
        schema: &Schema,
        batches: impl IntoIterator<Item = RecordBatch>,
    ) -> Result<DataFrame> {
        let unsupported = |name: &str, arrow| {
            Error::new(
                "UNSUPPORTED_ARROWTYPE",
                format!("Column `{name}` of Arrow type {arrow} does not fit a Spark SQL type."),
            )
        };
        let field = |field: &Arc<arrow_schema::Field>| match sql_type(field.data_type()) {
            Some(data_type) => Ok(Field::new(field.name().as_str(), data_type, field.is_nullable())),
            None => Err(unsupported(field.name(), field.data_type().clone())),
        };
        let fields: Fields = schema.fields().iter().map(field).collect::<Result<_>>()?;
        let batch = |batch: RecordBatch| {
            if !schema.fields().contains(batch.schema().fields()) {
                return Err(Error::new("ARROW_TYPE_MISMATCH", "A batch has other columns than the schema."));
            }
            let column = |(array, field): (_, &Field)| {
                import(array, &field.data_type)
                    .map(Into::into)
                    .ok_or_else(|| unsupported(&field.name, array.data_type().clone()))
            };
            Ok(Batch::new(
                batch.columns().iter().zip(fields.iter()).map(column).collect::<Result<_>>()?,
                batch.num_rows(),
            ))
        };
        let batches = batches.into_iter().map(batch).collect::<Result<_>>()?;
        Ok(self.in_memory(fields, batches))
    }

    fn in_memory(&self, fields: Fields, batches: Vec<Batch>) -> DataFrame {
        DataFrame::new(self, Query::of(Plan::scan("rows", Arc::new(MemoryTable::new(fields, batches)))), Vec::new())
    }
}

fn fits(value: &Value, data_type: &DataType, nullable: bool) -> bool {
    use DataType as Type;
    match (value, data_type) {
        (Value::Null, _) => nullable,
        (&Value::Int(number), Type::Byte) => i8::try_from(number).is_ok(),
        (&Value::Int(number), Type::Short) => i16::try_from(number).is_ok(),
        (&Value::Int(number), Type::Int | Type::Date | Type::YearMonthInterval(_)) => i32::try_from(number).is_ok(),
        (&Value::Decimal(digits), Type::Decimal(of)) => decimal::fit(digits, of.precision).is_some(),
        (Value::Array(items), Type::Array(of)) => items.iter().all(|item| fits(item, &of.element, of.contains_null)),
        (Value::Map(entries), Type::Map(of)) => entries
            .iter()
            .all(|(key, value)| fits(key, &of.key, false) && fits(value, &of.value, of.value_contains_null)),
        (Value::Struct(items), Type::Struct(fields)) => {
            items.len() == fields.len()
                && items.iter().zip(fields.iter()).all(|(item, field)| fits(item, &field.data_type, field.nullable))
        }
        (Value::Int(_), Type::Long | Type::Timestamp | Type::TimestampNtz | Type::DayTimeInterval(_))
        | (Value::Boolean(_), Type::Boolean)
        | (Value::Float(_), Type::Float | Type::Double)
        | (Value::String(_), Type::String)
        | (Value::Binary(_), Type::Binary)
        | (Value::Interval(_), Type::CalendarInterval) => true,
        _ => false,
    }
}

impl DataFrame {
    pub(crate) fn new(session: &Session, query: Query, sources: Vec<Arc<Source>>) -> Self {
        Self {
            session: session.clone(),
            query,
            settings: session.state().settings.clone(),
            listing: Listing::Plain,
            sources,
        }
    }

    pub fn fields(&self) -> Fields {
        self.query.fields()
    }

    /// Names this data frame in its session's SQL. The view hides any table of the same name.
    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        self.create_view(QualifiedName::temporary(&view_name(name)?), true)
    }

    /// Names this data frame `global_temp.name`, for its session and all that [`Session::new_session`] relates to it.
    pub fn create_global_temp_view(&self, name: &str) -> Result<()> {
        self.create_view(QualifiedName::new(GLOBAL_TEMP, &view_name(name)?), false)
    }

    pub fn create_or_replace_global_temp_view(&self, name: &str) -> Result<()> {
        self.create_view(QualifiedName::new(GLOBAL_TEMP, &view_name(name)?), true)
    }

    fn create_view(&self, name: QualifiedName, replace: bool) -> Result<()> {
        let catalog = &mut self.session.state().catalog;
        if !replace && catalog.relation(&name).is_some() {
            return Err(Error::new(
                "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                format!("The temporary view `{name}` already exists."),
            ));
        }
        catalog.put_relation(Relation::of_plan(name, self.query.clone(), self.sources.clone()));
        Ok(())
    }

    /// Runs the query now, and returns a data frame that reads its rows from memory.
    pub fn cache(&self) -> Result<Self> {
        let Rows { fields, batches, .. } = self.collect()?;
        Ok(self.session.in_memory(fields, batches))
    }

    pub fn collect(&self) -> Result<Rows> {
        self.rows_of(self.query.clone())
    }

    /// Prints the first 20 rows as Spark does, with long values cut to 20 characters.
    pub fn show(&self) -> Result<()> {
        self.show_with(SHOWN_ROWS, true)
    }

    pub fn show_with(&self, rows: usize, truncate: bool) -> Result<()> {
        self.show_string(rows, truncate).map(|table| print!("{table}"))
    }

    /// What [`DataFrame::show_with`] prints.
    pub fn show_string(&self, rows: usize, truncate: bool) -> Result<String> {
        let Query { plan, columns } = self.query.clone();
        let limit = firesteel_logical::PlanKind::Limit {
            input: plan,
            offset: 0,
            limit: Some(rows.min(i32::MAX as usize) as u64 + 1),
        };
        Ok(self.rows_of(Query { plan: limit.into(), columns })?.show(rows, truncate.then_some(SHOWN_CHARACTERS)))
    }

    /// The plan at one stage. A data frame is past parsing, so [`Stage::Parsed`] gives nothing.
    pub fn explain(&self, stage: Stage) -> Result<String> {
        guarded(|| self.session.engine.explain_query(self.query.clone(), &[stage], &self.settings))
    }

    fn rows_of(&self, query: Query) -> Result<Rows> {
        let batches = guarded(|| self.session.engine.collect(query, &self.settings))?;
        Ok(Rows {
            fields: self.fields(),
            batches,
            listing: self.listing,
            zone: Zone::of_session(&self.settings)?,
            binary_style: firesteel_scalars::binary::BinaryStyle::of_session(&self.settings),
            settings: self.settings.clone(),
        })
    }
}

fn view_name(written: &str) -> Result<Arc<str>> {
    let source = Source::new("<view name>", written);
    match &firesteel_grammar::parse_name(written, source.span(0..written.len()))?[..] {
        [only] => Ok(only.text.clone()),
        _ => Err(Error::new(
            "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS",
            format!("The name of a temporary view has one part, unlike {written}."),
        )),
    }
}
