//! The columns that a scan reads from one row group, numbered as in the table.

use firesteel_diagnostic::Result;
use firesteel_physical::ColumnStatistics;
use firesteel_storage::Handle;
use firesteel_types::{Field, Value};
use firesteel_vector::{Batch, Vector};

use crate::column::Column;
use crate::corrupt::{Corrupt, Decoded};
use crate::file::{FileColumn, ParquetFile};
use crate::rows::Rows;

pub(crate) struct RowGroup<'a> {
    file: &'a ParquetFile,
    handle: &'a Handle,
    index: usize,
    /// In the table's order.
    inputs: Vec<Input<'a>>,
}

struct Input<'a> {
    position: usize,
    field: &'a Field,
    state: State<'a>,
}

enum State<'a> {
    /// A partition's value, or null for a column that the file lacks.
    Constant(&'a Value),
    Unopened(FileColumn<'a>),
    Open(Box<Column<'a>>),
}

impl<'a> RowGroup<'a> {
    /// `columns` are in the table's order, each with its value if the file's folder gives it one.
    pub(crate) fn new(
        file: &'a ParquetFile,
        handle: &'a Handle,
        index: usize,
        columns: impl Iterator<Item = (usize, &'a Field, Option<&'a Value>)>,
    ) -> Result<Self> {
        let input = |(position, field, value)| {
            let state = match value {
                Some(value) => State::Constant(value),
                None => file.find(field)?.map_or(State::Constant(&Value::Null), State::Unopened),
            };
            Ok(Input { position, field, state })
        };
        Ok(Self { file, handle, index, inputs: columns.map(input).collect::<Result<_>>()? })
    }

    pub(crate) fn rows(&self) -> u32 {
        self.file.rows_in(self.index)
    }

    fn slot(&self, position: usize) -> usize {
        self.inputs.partition_point(|input| input.position < position)
    }

    /// To be asked before the column is first read.
    pub(crate) fn statistics(&self, position: usize) -> ColumnStatistics {
        match self.inputs[self.slot(position)].state {
            State::Unopened(column) => column.statistics(self.index),
            _ => ColumnStatistics::default(),
        }
    }

    /// Lets a remote file's chunks be fetched together.
    pub(crate) fn announce(&self) -> Result<()> {
        let columns = self
            .inputs
            .iter()
            .filter_map(|input| if let State::Unopened(column) = input.state { Some(column) } else { None });
        let ranges = columns.flat_map(|column| column.byte_ranges(self.index));
        self.handle.expect(ranges).map_err(|cause| Corrupt::from(cause).in_file(self.file.path()))
    }

    /// Runs `action` on a column, unless the column is constant.
    pub(crate) fn with_column<T>(
        &mut self,
        position: usize,
        action: impl FnOnce(&mut Column<'a>) -> Decoded<T>,
    ) -> Result<Option<T>> {
        let slot = self.slot(position);
        let Input { field, state, .. } = &mut self.inputs[slot];
        let act = || {
            if let State::Unopened(column) = state {
                *state = State::Open(Box::new(column.open(self.handle, self.index)?));
            }
            if let State::Open(column) = state { action(column).map(Some) } else { Ok(None) }
        };
        act().map_err(|cause| cause.within(format_args!("column `{}`", field.name)).in_file(self.file.path()))
    }

    pub(crate) fn read(&mut self, positions: &[usize], rows: Rows<'_>) -> Result<Batch> {
        let read = |&position: &usize| match &self.inputs[self.slot(position)] {
            Input { field, state: State::Constant(value), .. } => {
                Ok(Vector::constant(value, &field.data_type, rows.len()))
            }
            _ => Ok(self.with_column(position, |column| column.read(rows))?.expect("the column is stored")),
        };
        Ok(Batch::new(positions.iter().map(read).collect::<Result<_>>()?, rows.len()))
    }

    /// Promises that no row before `row` will be asked for again.
    pub(crate) fn release(&mut self, row: u32) {
        for input in &mut self.inputs {
            if let State::Open(column) = &mut input.state {
                column.release(row);
            }
        }
    }
}
