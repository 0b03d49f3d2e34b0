//! `approx_count_distinct`: HyperLogLog over Spark's own hashes and registers.

use arrow_array::{BinaryViewArray, Int64Array};
use firesteel_binding::Call;
use firesteel_binding::hash::{SEED, XxHash64, row_hasher};
use firesteel_binding::rows::Read;
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::{DataType, Value};
use firesteel_vector::Vector;

use crate::aggregation::Present;
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] =
    &[Function::new("approx_count_distinct(value: any, deviation: const double = 0.05D) -> bigint", bind)
        .doc("An estimate of the number of distinct values, with this relative standard deviation.")
        .example("approx_count_distinct(x)", "2")];

/// Up to these estimates, counting the empty registers is the better method (Heule, Nunkesser and Hall), from 4 bits on.
const LINEAR_COUNTING_LIMITS: [f64; 15] =
    [10., 20., 40., 80., 220., 400., 900., 1800., 3100., 6500., 11500., 20000., 50000., 120000., 350000.];

fn bind(call: &mut Call<'_>) -> Result<Aggregation> {
    let deviation = if let Some(Value::Float(deviation)) = call.constant(1) { *deviation } else { f64::NAN };
    let bits = (2.0 * (1.106 / deviation).log2()).ceil();
    if !(4.0..=18.0).contains(&bits) {
        return Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The deviation must be from 0.0022 to 0.39."));
    }
    let (bits, data_type) = (bits as u32, call.type_of(0));
    call.name_as("approx_count_distinct($0)").args.truncate(1);
    let start = move || Sketches { data_type: data_type.clone(), bits, registers: Vec::new() };
    Ok(Aggregation::new(vec![DataType::Binary], start).never_null().variant(bits))
}

struct Sketches {
    data_type: DataType,
    /// How many bits of a hash choose its register.
    bits: u32,
    registers: Vec<u8>,
}

impl Sketches {
    fn estimate(&self, registers: &[u8]) -> f64 {
        let size = registers.len() as f64;
        let empty = registers.iter().filter(|&&rank| rank == 0).count() as f64;
        let linear = size * (size / empty).ln();
        if linear <= LINEAR_COUNTING_LIMITS[self.bits as usize - 4] {
            return linear;
        }
        let alpha = [0.673, 0.697, 0.709].get(self.bits as usize - 4).copied().unwrap_or(0.7213 / (1.0 + 1.079 / size));
        let harmonic: f64 = registers.iter().map(|&rank| 0.5f64.powi(rank.into())).sum();
        let raw = alpha * size * size / harmonic;
        // Spark corrects the bias of a small estimate from a measured table, and we by Ertl's formula.
        if raw < 5.0 * size { alpha * size * size / (harmonic - empty + size * ertl_sigma(empty / size)) } else { raw }
    }
}

fn ertl_sigma(share_empty: f64) -> f64 {
    let powers = std::iter::successors(Some((share_empty * share_empty, 1.0)), |(power, weight)| {
        Some((power * power, 2.0 * weight))
    });
    share_empty + powers.take(32).map(|(power, weight)| power * weight).sum::<f64>()
}

impl Accumulator for Sketches {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.registers.resize(groups.count << self.bits, 0);
        let Present { ids, args } = Present::new(groups, args);
        let hasher = row_hasher::<XxHash64>(&args[0].flatten(), &self.data_type);
        for (row, &id) in ids.iter().enumerate() {
            let hash = hasher(row, SEED);
            let register = &mut self.registers[(id as usize) << self.bits | (hash >> (64 - self.bits)) as usize];
            *register = (*register).max((hash << self.bits | 1 << (self.bits - 1)).leading_zeros() as u8 + 1);
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.registers.resize(groups.count << self.bits, 0);
        let others = <&[u8]>::column(&state[0]);
        for (row, &id) in groups.ids.iter().enumerate() {
            let registers = self.registers[(id as usize) << self.bits..].iter_mut();
            registers.zip(<&[u8]>::get(&others, row)).for_each(|(register, &other)| *register = other.max(*register));
        }
        Ok(())
    }

    fn into_state(mut self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        self.registers.resize(count << self.bits, 0);
        Ok(vec![Vector::flat(BinaryViewArray::from_iter_values(self.registers.chunks(1 << self.bits)))])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.registers.resize(count << self.bits, 0);
        let estimates = self.registers.chunks(1 << self.bits).map(|registers| self.estimate(registers).round() as i64);
        Ok(Vector::flat(Int64Array::from_iter_values(estimates)))
    }

    fn memory(&self) -> usize {
        self.registers.capacity()
    }
}
