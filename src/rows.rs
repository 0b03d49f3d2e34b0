//! The result of a query.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::Schema;
use firesteel_functions::{TextStyle, TextWriter};
use firesteel_grammar::ast::{Statement, StatementKind};
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Fields, Settings, Value};
use firesteel_vector::interchange::{arrow_field, export};
use firesteel_vector::{Batch, value_at};

pub struct Rows {
    pub(crate) fields: Fields,
    pub(crate) batches: Vec<Batch>,
    pub(crate) zone: Zone,
    pub(crate) binary_style: Option<firesteel_scalars::binary::BinaryStyle>,
    pub(crate) settings: Settings,
    pub(crate) listing: Listing,
}

/// `spark-sql` prints the results of some commands as Hive did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listing {
    Plain,
    /// Only the names of tables or views.
    Names,
    /// A table's columns, padded to line up.
    Description,
}

impl Listing {
    pub(crate) fn of(statement: &Statement, fields: &Fields) -> Self {
        match (&statement.kind, &fields.iter().map(|field| &*field.name).collect::<Vec<_>>()[..]) {
            (StatementKind::Show(_), ["namespace", _, "isTemporary"]) => Self::Names,
            (StatementKind::Describe(_), ["col_name", "data_type", "comment"]) => Self::Description,
            _ => Self::Plain,
        }
    }
}

impl Rows {
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The columns as Spark's catalog writes them, such as `struct<id:int,name:string>`.
    pub fn schema(&self) -> String {
        DataType::Struct(self.fields.clone()).to_string()
    }

    pub fn len(&self) -> usize {
        self.batches.iter().map(|batch| batch.rows).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn values(&self) -> Vec<Vec<Value>> {
        let mut rows = Vec::with_capacity(self.len());
        for batch in &self.batches {
            let columns: Vec<_> = batch.columns.iter().map(|column| column.flatten()).zip(self.fields.iter()).collect();
            rows.extend(
                (0..batch.rows)
                    .map(|row| columns.iter().map(|(column, field)| value_at(column, row, &field.data_type)).collect()),
            );
        }
        rows
    }

    /// Each value as `spark-sql` prints it.
    pub fn texts(&self) -> impl Iterator<Item = Vec<String>> {
        self.styled_texts(TextStyle::SparkSql).map(|mut row| match self.listing {
            Listing::Plain => row,
            Listing::Names => vec![row.swap_remove(1)],
            Listing::Description => {
                row.iter().map(|text| format!("{:20}", if text == "NULL" { "" } else { text })).collect()
            }
        })
    }

    /// There is always a batch, so that an empty result still has its schema.
    pub fn to_arrow(&self) -> Vec<RecordBatch> {
        let schema = Arc::new(Schema::new(
            self.fields.iter().map(|field| arrow_field(&field.name, &field.data_type)).collect::<Vec<_>>(),
        ));
        let batch = |batch: &Batch| {
            let columns = batch
                .columns
                .iter()
                .zip(self.fields.iter())
                .map(|(column, field)| export(&column.flatten(), &field.data_type));
            let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
            RecordBatch::try_new_with_options(schema.clone(), columns.collect(), &options)
                .expect("exported columns have their fields' types")
        };
        if self.batches.is_empty() {
            vec![RecordBatch::new_empty(schema)]
        } else {
            self.batches.iter().map(batch).collect()
        }
    }

    pub(crate) fn writers(&self, batch: &Batch, style: TextStyle) -> Vec<TextWriter> {
        let columns = batch.columns.iter().zip(self.fields.iter());
        let writer = |(column, field): (&firesteel_vector::Vector, &firesteel_types::Field)| {
            TextWriter::with_binary_style(&column.flatten(), &field.data_type, style, &self.zone, self.binary_style)
        };
        columns.map(writer).collect()
    }

    pub(crate) fn styled_texts(&self, style: TextStyle) -> impl Iterator<Item = Vec<String>> {
        self.batches.iter().flat_map(move |batch| {
            let writers = self.writers(batch, style);
            (0..batch.rows).map(move |row| writers.iter().map(|writer| writer.text(row)).collect())
        })
    }
}
