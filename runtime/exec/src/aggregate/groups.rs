//! One table of groups: their keys, and an accumulator for each call.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateKernel, Groups};
use firesteel_physical::{Aggregate, Phase};
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector, compact, gather_slice, set_positions, true_bits};

use super::buffered::Buffered;
use crate::collect::concat_batches;
use crate::keys::KeyTable;

/// What all tables of one aggregation share.
pub(super) struct Layout {
    keys: usize,
    /// The columns of a batch of states: the keys, then each call's state.
    pub state_types: Vec<DataType>,
    calls: Vec<Call>,
}

struct Call {
    kernel: Arc<dyn AggregateKernel>,
    /// The input's columns that the kernel takes.
    args: Vec<usize>,
    state: Range<usize>,
}

impl Layout {
    pub fn new(spec: &Aggregate, input: &[DataType]) -> Self {
        let mut state_types: Vec<_> = spec.keys.iter().map(|&key| input[key].clone()).collect();
        let mut calls = Vec::new();
        for call in &spec.calls {
            let args: Vec<_> = call.args.iter().copied().chain(call.order.iter().map(|key| key.column)).collect();
            let mut kernel = call.function.kernel.clone();
            if call.distinct || !call.order.is_empty() {
                kernel = Arc::new(Buffered::new(call, args.iter().map(|&arg| input[arg].clone()).collect()));
            }
            let start = state_types.len();
            state_types.extend(kernel.state_types());
            calls.push(Call { kernel, args, state: start..state_types.len() });
        }
        Self { keys: spec.keys.len(), state_types, calls }
    }

    fn key_types(&self) -> &[DataType] {
        &self.state_types[..self.keys]
    }
}

pub(super) struct GroupTable {
    layout: Arc<Layout>,
    numbers: KeyTable,
    /// The keys of the groups, in their order.
    keys: Vec<Batch>,
    accumulators: Vec<Box<dyn Accumulator>>,
}

impl GroupTable {
    pub fn new(layout: Arc<Layout>) -> Self {
        let accumulators = layout.calls.iter().map(|call| call.kernel.accumulator()).collect();
        Self { numbers: KeyTable::new(layout.key_types()), keys: Vec::new(), accumulators, layout }
    }

    /// Leaves an empty table behind.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.layout.clone()))
    }

    pub fn len(&self) -> usize {
        if self.layout.keys == 0 { 1 } else { self.numbers.len() }
    }

    /// The keys are held twice: packed, and as columns.
    pub fn memory(&self) -> usize {
        2 * self.numbers.memory() + self.accumulators.iter().map(|accumulator| accumulator.memory()).sum::<usize>()
    }

    /// Adds a batch of the input, and says how many of its rows fell into groups that were there before.
    pub fn update(&mut self, spec: &Aggregate, batch: &Batch) -> Result<usize> {
        let before = self.len() as u32;
        let (ids, count) = (self.group(&batch.project(&spec.keys)), self.len());
        for ((accumulator, call), spec_call) in self.accumulators.iter_mut().zip(&self.layout.calls).zip(&spec.calls) {
            let args = batch.project(&call.args);
            match spec_call.filter {
                _ if spec.phase == Phase::Final => accumulator.merge(Groups { ids: &ids, count }, &args.columns)?,
                None => accumulator.update(Groups { ids: &ids, count }, &args.columns)?,
                Some(filter) => {
                    let rows = set_positions(&true_bits(&batch.columns[filter]));
                    let ids = gather_slice(&ids, &rows);
                    accumulator.update(Groups { ids: &ids, count }, &args.select(&rows.into()).columns)?;
                }
            }
        }
        Ok(if count == before as usize { batch.rows } else { ids.iter().filter(|&&id| id < before).count() })
    }

    pub fn merge(&mut self, states: &Batch) -> Result<()> {
        let ids = self.group(&Batch::new(states.columns[..self.layout.keys].to_vec(), states.rows));
        let groups = Groups { ids: &ids, count: self.len() };
        let mut calls = self.accumulators.iter_mut().zip(&self.layout.calls);
        calls.try_for_each(|(accumulator, call)| accumulator.merge(groups, &states.columns[call.state.clone()]))
    }

    pub fn into_states(self) -> Result<Batch> {
        let mut batch = self.key_columns()?;
        for accumulator in self.accumulators {
            batch.columns.extend(accumulator.into_state(batch.rows)?);
        }
        Ok(batch)
    }

    pub fn finish(self) -> Result<Batch> {
        let mut batch = self.key_columns()?;
        for accumulator in self.accumulators {
            batch.columns.push(accumulator.finish(batch.rows)?);
        }
        Ok(batch)
    }

    fn group(&mut self, keys: &Batch) -> Vec<u32> {
        if keys.columns.is_empty() {
            return vec![0; keys.rows];
        }
        let (ids, firsts) = self.numbers.insert(&keys.columns, keys.rows);
        if !firsts.is_empty() {
            let new = if firsts.len() == keys.rows { keys.clone() } else { keys.select(&firsts.into()) };
            self.keys.push(Batch::new(new.columns.iter().map(stored_key).collect(), new.rows));
        }
        ids
    }

    fn key_columns(&self) -> Result<Batch> {
        Ok(Batch { rows: self.len(), ..concat_batches(&self.keys, self.layout.key_types(), None)? })
    }
}

/// The group of the two zeros shows the positive one, whichever came first.
fn stored_key(key: &Vector) -> Vector {
    let array = compact(key.flatten());
    match (array.as_primitive_opt::<Float64Type>(), array.as_primitive_opt::<Float32Type>()) {
        (Some(doubles), _) => Vector::flat(doubles.unary::<_, Float64Type>(|double| double + 0.0)),
        (_, Some(floats)) => Vector::flat(floats.unary::<_, Float32Type>(|float| float + 0.0)),
        _ => Vector::Flat(array),
    }
}
