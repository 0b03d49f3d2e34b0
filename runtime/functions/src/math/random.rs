//! Random values. With a seed they are those that Spark gives for one partition.

use std::sync::LazyLock;

use firesteel_binding::cast::CastMode;
use firesteel_binding::hash::{Algorithm, Murmur3};
use firesteel_binding::rows::{Builder, TextColumn, collect};
use firesteel_binding::text::write_hex;
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::Volatility;
use firesteel_types::{DataType, Value};
use firesteel_vector::Vector;
use rand_mt::Mt;

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("rand or random(seed?: const exactly int|bigint) -> double", |call| {
        seeded(call, 0, 2, |input, random| collect(input, None, |_| random.double()))
    })
    .all_named("rand($*)")
    .doc("A uniform random number from 0 up to 1.")
    .example("rand(7)", "0.28188121484885875"),
    Function::new("randn(seed?: const exactly int|bigint) -> double", |call| {
        seeded(call, 0, 8, |input, random| collect(input, None, |_| random.gaussian()))
    })
    .doc("A random number from the standard normal distribution.")
    .example("randn(7) BETWEEN -10 AND 10", "true"),
    Function::new("uniform(low: const numeric, high: const numeric, seed?: const exactly int|bigint)", uniform)
        .doc("A uniform random number from `low` up to `high`, an integer if both are.")
        .example("uniform(10, 20, 7) BETWEEN 10 AND 19", "true"),
    Function::new("randstr(length: const int, seed?: const exactly int|bigint) -> string", randstr)
        .doc("A random string of digits and ASCII letters.")
        .example("length(randstr(12))", "12"),
    Function::new("uuid(seed?: const exactly int|bigint) -> string", |call| {
        twisted(call.name_as("uuid()"), 0, |input, random| {
            TextColumn::build(input, None, |out, _| write_uuid(out, random))
        })
    })
    .doc("A random UUID, of version 4.")
    .example("uuid() RLIKE '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$'", "true"),
];

/// A volatile call whose optional seed is the argument at `position`. `run` is given the seed of the batch's morsel.
fn with_seed(
    call: &mut Call<'_>,
    position: usize,
    run: impl Fn(Input<'_>, i64) -> Result<Vector> + Send + Sync + 'static,
) -> Result<Term> {
    let given = call.constant(position).map(|seed| seed.as_int().unwrap_or(0));
    let own = fastrand::i64(..);
    let logic =
        batch(move |input| run(input, given.unwrap_or(own ^ input.cx.now).wrapping_add(input.cx.morsel as i64)));
    call.keep_name().args.truncate(position);
    call.volatility(Volatility::Volatile).with(logic)
}

/// Each row is allotted `steps` of the generator.
fn seeded(
    call: &mut Call<'_>,
    position: usize,
    steps: u64,
    run: impl Fn(Input<'_>, &mut Generator) -> Result<Vector> + Send + Sync + 'static,
) -> Result<Term> {
    with_seed(call, position, move |input, seed| run(input, &mut Generator::new(seed, input.cx.first_row * steps)))
}

/// With a Mersenne Twister, which cannot leap: each batch after the first has a key of its own.
pub(crate) fn twisted(
    call: &mut Call<'_>,
    position: usize,
    run: fn(Input<'_>, &mut Mt) -> Result<Vector>,
) -> Result<Term> {
    with_seed(call, position, move |input, seed| {
        let words = [seed as u64, input.cx.first_row].into_iter().take(1 + usize::from(input.cx.first_row > 0));
        run(input, &mut Mt::new_with_key(words.flat_map(|word| [(word >> 32) as u32, word as u32]).collect::<Vec<_>>()))
    })
}

/// A number below `bound`, drawn as Java draws it.
pub(crate) fn below(random: &mut Mt, bound: u32) -> u32 {
    loop {
        let bits = random.next_u32() >> 1;
        if bound.is_power_of_two() {
            return ((u64::from(bound) * u64::from(bits)) >> 31) as u32;
        }
        if i32::try_from(bits - bits % bound + (bound - 1)).is_ok() {
            return bits % bound;
        }
    }
}

fn uniform(call: &mut Call<'_>) -> Result<Term> {
    let result = call.unify(0..2)?;
    (0..2).try_for_each(|position| call.cast(position, &DataType::Double))?;
    let (Some(&Value::Float(low)), Some(&Value::Float(high))) = (call.constant(0), call.constant(1)) else {
        return Ok(Term::null(result));
    };
    let draw =
        move |input: Input<'_>, random: &mut Generator| collect(input, None, |_| low + (high - low) * random.double());
    let drawn = seeded(call.returns(DataType::Double), 2, 2, draw)?;
    firesteel_binding::cast::cast_term(drawn, &result, CastMode::Implicit, call.settings)
}

fn randstr(call: &mut Call<'_>) -> Result<Term> {
    const CHARACTERS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let length = u64::try_from(call.constant(0).and_then(Value::as_int).unwrap_or(0))
        .map_err(|_| Error::new("INVALID_PARAMETER_VALUE.LENGTH", "The length cannot be negative."))?;
    seeded(call, 1, length, move |input, random| {
        let mut character = || CHARACTERS[(random.next() as i32 % 62).unsigned_abs() as usize];
        TextColumn::build(input, None, |out, _| out.extend((0..length).map(|_| character())))
    })
}

fn write_uuid(out: &mut Vec<u8>, random: &mut Mt) {
    let bits = (0..4).fold(0u128, |bits, _| bits << 32 | u128::from(random.next_u32()));
    let bytes = (bits & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62).to_be_bytes();
    let groups = [&bytes[..4], &bytes[4..6], &bytes[6..8], &bytes[8..10], &bytes[10..]];
    firesteel_binding::text::separated(out, b"-", groups, |out, group| write_hex(out, group, false));
}

/// Marsaglia's xorshift, with Spark's shifts and seeding.
struct Generator {
    state: u64,
    spare_gaussian: Option<f64>,
}

fn step(state: u64) -> u64 {
    let state = state ^ state << 21;
    let state = state ^ state >> 35;
    state ^ state << 4
}

/// A step is linear in the state's bits, so many steps are a matrix: here the image of each bit.
type Leap = [u64; 64];

fn leap(matrix: &Leap, state: u64) -> u64 {
    (0..64).filter(|bit| state >> bit & 1 == 1).fold(0, |image, bit| image ^ matrix[bit])
}

/// The leaps of 1, 2, 4 and so on steps, by which a batch finds its place in the sequence.
static LEAPS: LazyLock<Vec<Leap>> = LazyLock::new(|| {
    let first: Leap = std::array::from_fn(|bit| step(1 << bit));
    std::iter::successors(Some(first), |matrix| Some(matrix.map(|image| leap(matrix, image)))).take(64).collect()
});

impl Generator {
    fn new(seed: i64, skipped: u64) -> Self {
        const SCALA_ARRAY_SEED: u64 = 0x3c07_4a61;
        let low = Murmur3::hash(&seed.to_be_bytes(), SCALA_ARRAY_SEED);
        let start = Murmur3::hash(&seed.to_be_bytes(), low) << 32 | low;
        let state = (0..64).filter(|bit| skipped >> bit & 1 == 1).fold(start, |state, bit| leap(&LEAPS[bit], state));
        Self { state, spare_gaussian: None }
    }

    fn next(&mut self) -> u64 {
        self.state = step(self.state);
        self.state
    }

    fn double(&mut self) -> f64 {
        let (high, low) = (self.next() & ((1 << 26) - 1), self.next() & ((1 << 27) - 1));
        (high << 27 | low) as f64 / (1u64 << 53) as f64
    }

    /// The polar method, which gives two at a time.
    fn gaussian(&mut self) -> f64 {
        if let Some(spare) = self.spare_gaussian.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.double() - 1.0, 2.0 * self.double() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare_gaussian = Some(y * factor);
                return x * factor;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaping_matches_stepping() {
        let mut stepped = Generator::new(7, 0);
        (0..12_345).for_each(|_| _ = stepped.next());
        assert_eq!(Generator::new(7, 12_345).next(), stepped.next());
    }
}
