//! Aggregates whose state is a few doubles.

use arrow_array::Float64Array;
use firesteel_binding::rows::doubles;
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::DataType;
use firesteel_vector::Vector;

use crate::Aggregation;
use crate::aggregation::Present;

/// A state of `N` doubles that start at zero and take `ARGS` doubles from each row.
pub(crate) trait State<const ARGS: usize, const N: usize>: 'static {
    fn add(state: &mut [f64; N], row: [f64; ARGS]);

    fn merge(state: &mut [f64; N], other: [f64; N]);
}

pub(crate) fn folded<S: State<ARGS, N>, const ARGS: usize, const N: usize>(
    finish: fn([f64; N]) -> Option<f64>,
) -> Aggregation {
    Aggregation::new(vec![DataType::Double; N], move || Fold::<S, ARGS, N> {
        states: Vec::new(),
        finish,
        of: std::marker::PhantomData,
    })
}

struct Fold<S, const ARGS: usize, const N: usize> {
    states: Vec<[f64; N]>,
    finish: fn([f64; N]) -> Option<f64>,
    of: std::marker::PhantomData<fn() -> S>,
}

impl<S, const ARGS: usize, const N: usize> Fold<S, ARGS, N> {
    #[inline]
    fn each_row<const WIDTH: usize>(
        &mut self,
        groups: Groups<'_>,
        args: &[Vector],
        step: impl Fn(&mut [f64; N], [f64; WIDTH]),
    ) {
        self.states.resize(groups.count, [0.0; N]);
        let Present { ids, args } = Present::new(groups, args);
        let columns: [_; WIDTH] = std::array::from_fn(|position| doubles(&args[position]));
        for (row, &id) in ids.iter().enumerate() {
            step(&mut self.states[id as usize], std::array::from_fn(|position| columns[position][row]));
        }
    }
}

impl<S: State<ARGS, N>, const ARGS: usize, const N: usize> Accumulator for Fold<S, ARGS, N> {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.each_row(groups, args, S::add);
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.each_row(groups, state, S::merge);
        Ok(())
    }

    fn into_state(mut self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        self.states.resize(count, [0.0; N]);
        let column = |position: usize| Float64Array::from_iter_values(self.states.iter().map(|state| state[position]));
        Ok((0..N).map(column).map(Vector::flat).collect())
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.states.resize(count, [0.0; N]);
        Ok(Vector::flat(self.states.iter().copied().map(self.finish).collect::<Float64Array>()))
    }

    fn memory(&self) -> usize {
        self.states.capacity() * size_of::<[f64; N]>()
    }
}
