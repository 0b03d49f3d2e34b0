//! Key columns as lanes of integers.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{Buffer, NullBuffer, ScalarBuffer};
use firesteel_types::DataType;
use firesteel_vector::{Vector, ordered_bits, vectorized};

use super::interner::Interner;

/// Integers in the two widths that hot loops are compiled for.
#[derive(Clone)]
pub(crate) enum Integers {
    Narrow(ScalarBuffer<i32>),
    Wide(ScalarBuffer<i64>),
}

/// Runs `$body` with `$values` bound to the slice of either width.
macro_rules! with_integers {
    ($integers:expr, $values:ident => $body:expr) => {
        match $integers {
            $crate::keys::Integers::Narrow(narrow) => {
                let $values = &narrow[..];
                $body
            }
            $crate::keys::Integers::Wide(wide) => {
                let $values = &wide[..];
                $body
            }
        }
    };
}
pub(crate) use with_integers;

/// `i64::from`, under a name that is not a useless conversion for one of the two widths.
#[inline(always)]
pub(crate) fn widen(integer: impl Into<i64>) -> i64 {
    integer.into()
}

impl Integers {
    /// Integers that are equal and ordered just as the values are, if the values have at most 64 bits.
    pub fn of(array: &ArrayRef) -> Option<Self> {
        fn narrow(values: impl Iterator<Item = impl Into<i32>>) -> Option<Integers> {
            Some(Integers::Narrow(values.map(Into::into).collect()))
        }
        use arrow_schema::DataType as Arrow;
        match array.data_type() {
            Arrow::Int32 => Some(Self::Narrow(array.as_primitive::<Int32Type>().values().clone())),
            Arrow::Int64 => Some(Self::Wide(array.as_primitive::<Int64Type>().values().clone())),
            Arrow::Int16 => narrow(array.as_primitive::<Int16Type>().values().iter().copied()),
            Arrow::Int8 => narrow(array.as_primitive::<Int8Type>().values().iter().copied()),
            Arrow::Boolean => narrow(array.as_boolean().values().iter()),
            Arrow::Float32 => {
                let floats = array.as_primitive::<Float32Type>().values().iter();
                Some(Self::Wide(floats.map(|&float| ordered_bits(float.into())).collect()))
            }
            Arrow::Float64 => Some(Self::Wide(
                array.as_primitive::<Float64Type>().values().iter().copied().map(ordered_bits).collect(),
            )),
            _ => None,
        }
    }

    pub fn into_vec(self) -> Vec<i64> {
        with_integers!(&self, values => values.iter().map(|&value| widen(value)).collect())
    }
}

/// The least and greatest of the values that are not null.
pub(crate) fn integer_range(integers: &Integers, nulls: Option<&NullBuffer>) -> Option<(i64, i64)> {
    #[inline(always)]
    fn range<T: Copy + Ord + Into<i64>>(mut values: impl Iterator<Item = T>) -> Option<(i64, i64)> {
        let first = values.next()?;
        let (min, max) = values.fold((first, first), |(min, max), value| (min.min(value), max.max(value)));
        Some((min.into(), max.into()))
    }
    with_integers!(integers, values => match nulls {
        Some(nulls) => range(nulls.valid_indices().map(|row| values[row])),
        None => vectorized(#[inline(always)] || range(values.iter().copied())),
    })
}

/// One lane of one batch.
pub(super) struct Lane {
    /// `None` if all are zero.
    pub values: Option<Integers>,
    /// Bounds on the values, where they are known without looking.
    pub range: Option<(i64, i64)>,
}

impl Lane {
    const ZEROS: Self = Self { values: None, range: Some((0, 0)) };
}

/// Turns one key column into lanes: its values, then whether each is null.
pub(super) struct LaneReader {
    kind: Kind,
    /// For each lane of values, what stands under a null: a value that occurs, so that nulls do not stretch the range.
    fillers: Option<[i64; 2]>,
}

enum Kind {
    Integer,
    WideDecimal,
    Interned(Interner),
}

impl LaneReader {
    pub fn new(data_type: &DataType) -> Self {
        use arrow_schema::DataType as Arrow;
        let kind = match firesteel_vector::storage_type(data_type) {
            Arrow::Decimal128(..) => Kind::WideDecimal,
            storage if storage.is_numeric() || storage == Arrow::Boolean => Kind::Integer,
            _ => Kind::Interned(Interner::new()),
        };
        Self { kind, fillers: None }
    }

    pub fn lanes(&self) -> usize {
        if matches!(self.kind, Kind::WideDecimal) { 3 } else { 2 }
    }

    pub fn memory(&self) -> usize {
        if let Kind::Interned(interner) = &self.kind { interner.memory() } else { 0 }
    }

    /// Reads a column whose values are about to be inserted.
    pub fn learn(&mut self, column: &Vector, lanes: &mut Vec<Lane>) {
        let (own, nulls) = match &mut self.kind {
            Kind::Interned(interner) => {
                let numbers = interner.insert(column);
                (vec![numbered(numbers, Some((1, interner.len() as i64)))], column.nulls())
            }
            _ => self.numbers(column),
        };
        self.fillers.get_or_insert_with(|| {
            let row = nulls.as_ref().and_then(|nulls| nulls.valid_indices().next()).unwrap_or(0);
            let value =
                |lane: usize| Some(with_integers!(own.get(lane)?.values.as_ref()?, values => widen(values[row])));
            [0, 1].map(|lane| value(lane).unwrap_or(0))
        });
        self.add_lanes(own, nulls, lanes);
    }

    /// Reads a column whose values are only looked up.
    pub fn read(&self, column: &Vector, lanes: &mut Vec<Lane>) {
        let (own, nulls) = match &self.kind {
            Kind::Interned(interner) => (vec![numbered(interner.find(column), None)], column.nulls()),
            _ => self.numbers(column),
        };
        self.add_lanes(own, nulls, lanes);
    }

    fn numbers(&self, column: &Vector) -> (Vec<Lane>, Option<NullBuffer>) {
        let lane = |values| Lane { values, range: None };
        if let Vector::Narrow(array) = column {
            return (vec![lane(Some(Integers::Wide(array.values().clone()))), Lane::ZEROS], column.nulls());
        }
        let array = column.flatten();
        let lanes = match array.as_primitive_opt::<Decimal128Type>().map(|wide| wide.values()) {
            // The second lane is zero for all that fits the first.
            Some(wide) => vec![
                lane(Some(Integers::Wide(wide.iter().map(|&digits| digits as i64).collect()))),
                lane(Some(Integers::Wide(
                    wide.iter().map(|&digits| ((digits >> 64) as i64).wrapping_sub(digits as i64 >> 63)).collect(),
                ))),
            ],
            None => vec![lane(Integers::of(&array))],
        };
        (lanes, array.nulls().filter(|nulls| nulls.null_count() > 0).cloned())
    }

    fn add_lanes(&self, own: Vec<Lane>, nulls: Option<NullBuffer>, lanes: &mut Vec<Lane>) {
        let Some(nulls) = nulls else { return lanes.extend(own.into_iter().chain([Lane::ZEROS])) };
        let null_rows = firesteel_vector::set_positions(&!nulls.inner());
        for (lane, filler) in own.into_iter().zip(self.fillers.unwrap_or_default()) {
            let mut values = lane.values.map_or_else(|| vec![0; nulls.len()], Integers::into_vec);
            null_rows.iter().for_each(|&row| values[row as usize] = filler);
            lanes.push(Lane { values: Some(Integers::Wide(values.into())), range: None });
        }
        let mut flags = vec![0; nulls.len()];
        null_rows.iter().for_each(|&row| flags[row as usize] = 1);
        lanes.push(Lane { values: Some(Integers::Narrow(flags.into())), range: Some((0, 1)) });
    }
}

fn numbered(numbers: Vec<u32>, range: Option<(i64, i64)>) -> Lane {
    Lane { values: Some(Integers::Narrow(Buffer::from_vec(numbers).into())), range }
}
