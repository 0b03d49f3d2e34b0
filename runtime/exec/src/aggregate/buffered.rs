//! DISTINCT and WITHIN GROUP for any function: its rows are kept, and it sees them only at the end.

use std::sync::Arc;

use arrow_array::Int32Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_buffer::OffsetBuffer;
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateKernel, Groups};
use firesteel_physical::{AggregateCall, SortKey};
use firesteel_types::{DataType, Field};
use firesteel_vector::{Batch, SortOrder, Vector, compact, list_array, struct_array};

use crate::collect::concat_batches;
use crate::keys::KeyTable;
use crate::sort::sorted;

#[derive(Clone)]
pub(super) struct Buffered {
    function: Arc<dyn AggregateKernel>,
    distinct: bool,
    /// The columns of a kept row: its group, the function's arguments, then the keys to sort by.
    types: Arc<[DataType]>,
    args: usize,
    order: Arc<[SortKey]>,
}

impl Buffered {
    /// `types` are those of the call's arguments, then of its sort keys.
    pub fn new(call: &AggregateCall, types: Vec<DataType>) -> Self {
        let args = call.args.len();
        let order =
            call.order.iter().zip(1 + args..).map(|(key, column)| SortKey { column, order: key.order }).collect();
        let types = [DataType::Int].into_iter().chain(types).collect();
        Self { function: call.function.kernel.clone(), distinct: call.distinct, types, args, order }
    }
}

impl AggregateKernel for Buffered {
    fn state_types(&self) -> Vec<DataType> {
        let fields = self.types[1..].iter().map(|data_type| Field::new("", data_type.clone(), true));
        vec![DataType::array(DataType::Struct(fields.collect()), false)]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        let seen = self.distinct.then(|| KeyTable::new(&self.types[..=self.args]));
        Box::new(Buffer { spec: self.clone(), seen, rows: Vec::new(), bytes: 0 })
    }
}

struct Buffer {
    spec: Buffered,
    seen: Option<KeyTable>,
    rows: Vec<Batch>,
    bytes: usize,
}

impl Buffer {
    fn keep(&mut self, groups: Vec<i32>, values: &[Vector]) {
        let rows = groups.len();
        let mut batch = Batch::new([&[Vector::flat(Int32Array::from(groups))], values].concat(), rows);
        if let Some(seen) = &mut self.seen {
            batch = batch.select(&seen.insert(&batch.columns[..=self.spec.args], rows).1.into());
        }
        if batch.rows > 0 {
            let arrays: Vec<_> = batch.columns.iter().map(|column| compact(column.flatten())).collect();
            self.bytes += arrays.iter().map(|array| array.get_buffer_memory_size()).sum::<usize>();
            self.rows.push(Batch::new(arrays.into_iter().map(Vector::Flat).collect(), batch.rows));
        }
    }

    /// The kept rows in the order of `keys`, and the group of each.
    fn into_rows(self, keys: &[SortKey]) -> Result<(Batch, Vec<u32>)> {
        let rows = sorted(&concat_batches(&self.rows, &self.spec.types, None)?, keys, None)?;
        let groups =
            rows.columns[0].flatten().as_primitive::<Int32Type>().values().iter().map(|&group| group as u32).collect();
        Ok((rows, groups))
    }
}

impl Accumulator for Buffer {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.keep(groups.ids.iter().map(|&id| id as i32).collect(), args);
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        let state = state[0].flatten();
        let lists = state.as_list::<i32>();
        let owners = groups.ids.iter().zip(lists.offsets().lengths());
        let owners: Vec<i32> = owners.flat_map(|(&id, len)| std::iter::repeat_n(id as i32, len)).collect();
        let kept = lists.values().slice(lists.offsets()[0] as usize, owners.len());
        self.keep(owners, &kept.as_struct().columns().iter().cloned().map(Vector::Flat).collect::<Vec<_>>());
        Ok(())
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        let (rows, groups) = self.into_rows(&[SortKey { column: 0, order: SortOrder::ASCENDING }])?;
        let mut lengths = vec![0; count];
        groups.iter().for_each(|&group| lengths[group as usize] += 1);
        let kept = struct_array(rows.columns[1..].iter().map(Vector::flatten).collect(), rows.rows, None);
        Ok(vec![Vector::Flat(list_array(OffsetBuffer::from_lengths(lengths), kept, None))])
    }

    fn finish(self: Box<Self>, count: usize) -> Result<Vector> {
        let spec = self.spec.clone();
        let (rows, ids) = self.into_rows(&spec.order)?;
        let mut accumulator = spec.function.accumulator();
        accumulator.update(Groups { ids: &ids, count }, &rows.columns[1..=spec.args])?;
        accumulator.finish(count)
    }

    fn memory(&self) -> usize {
        self.bytes + self.seen.as_ref().map_or(0, KeyTable::memory)
    }
}
