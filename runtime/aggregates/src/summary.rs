//! Histograms, bitmaps and the schema of variants.

use std::io::Write;

use arrow_array::{Float64Array, Int64Array};
use firesteel_binding::Call;
use firesteel_binding::lists::Lists;
use firesteel_binding::rows::{Builder, Read, TextColumn, decimal_vector, doubles, integer_vector, longs, offsets_of};
use firesteel_binding::variant::Shape;
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::decimal;
use firesteel_types::{DataType, Field, Value};
use firesteel_vector::{Vector, list_array, struct_array};

use crate::collect::{collected, non_empty};
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new(
        "histogram_numeric(value: numeric|date|timestamp|timestamp_ntz|year_month|day_time, bins: const int)",
        histogram,
    )
    .doc("Up to so many centres `x` with their heights `y`, made by merging the nearest two as the values arrive.")
    .example("histogram_numeric(y * 1D, 3)", "[{\"x\":1.5,\"y\":2.0},{\"x\":4.0,\"y\":1.0},{\"x\":6.0,\"y\":1.0}]"),
    Function::new("bitmap_construct_agg(position: bigint) -> binary", |call| {
        Ok(collected(call, true, construct_bitmaps).never_null())
    })
    .doc("A bitmap of 4,096 bytes with the bits at these positions set.")
    .example("hex(left(bitmap_construct_agg(x), 2))", "0401"),
    Function::new("bitmap_or_agg(bitmap: exactly binary) -> binary", |call| Ok(combine_bitmaps(call, 0, |a, b| a | b)))
        .doc("The bits set in any of the bitmaps.")
        .example("hex(left(bitmap_or_agg(binary(s)), 2))", "6300"),
    Function::new("bitmap_and_agg(bitmap: exactly binary) -> binary", |call| {
        Ok(combine_bitmaps(call, u8::MAX, |a, b| a & b))
    })
    .doc("The bits set in all of the bitmaps.")
    .example("hex(left(bitmap_and_agg(binary(s)), 2))", "6000"),
    Function::new("schema_of_variant_agg(input: exactly variant) -> string", |call| {
        Ok(collected(call, true, variant_schemas).never_null())
    })
    .doc("The type that holds all the variants, as `schema_of_variant` writes it.")
    .example("schema_of_variant_agg(parse_json(string(x)))", "BIGINT"),
];

const BITMAP_BYTES: usize = 4096;

/// A string or byte string for each group, from the positions of its values.
fn per_group(
    lists: &Lists,
    of: &DataType,
    write: impl Fn(&mut Vec<u8>, std::ops::Range<usize>) -> Result<()>,
) -> Result<Vector> {
    let mut column = TextColumn::default();
    for group in 0..lists.rows() {
        write(column.out(), lists.range(group))?;
        column.end_row(true);
    }
    Ok(column.into_array(None, of).into())
}

fn construct_bitmaps(lists: Lists) -> Result<Vector> {
    let positions = longs(&lists.elements.clone().into());
    per_group(&lists, &DataType::Binary, |out, values| {
        let mut bitmap = [0u8; BITMAP_BYTES];
        for &position in &positions[values] {
            let byte = usize::try_from(position >> 3).ok().and_then(|byte| bitmap.get_mut(byte));
            *byte
                .ok_or_else(|| Error::new("INVALID_BITMAP_POSITION", format!("A bitmap has no bit {position}.")))? |=
                1 << (position & 7);
        }
        out.extend_from_slice(&bitmap);
        Ok(())
    })
}

fn combine_bitmaps(call: &Call<'_>, start: u8, combine: fn(u8, u8) -> u8) -> Aggregation {
    let finish = move |lists: Lists| {
        let bitmaps = <&[u8]>::column(&lists.elements.clone().into());
        per_group(&lists, &DataType::Binary, |out, values| {
            let mut bitmap = [start; BITMAP_BYTES];
            for other in values.map(|at| <&[u8]>::get(&bitmaps, at).iter().copied().chain(std::iter::repeat(0))) {
                bitmap.iter_mut().zip(other).for_each(|(byte, other)| *byte = combine(*byte, other));
            }
            out.extend_from_slice(&bitmap);
            Ok(())
        })
    };
    collected(call, true, finish).never_null()
}

fn variant_schemas(lists: Lists) -> Result<Vector> {
    let variants = <&[u8]>::column(&lists.elements.clone().into());
    per_group(&lists, &DataType::String, |out, values| {
        let mut shape = Shape::default();
        values.for_each(|at| shape.add(<&[u8]>::get(&variants, at)));
        write!(out, "{shape}").map_err(Error::internal)
    })
}

fn histogram(call: &mut Call<'_>) -> Result<Aggregation> {
    let Some(&Value::Int(limit @ 2..)) = call.constant(1) else {
        return Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "There must be at least 2 bins."));
    };
    let of = call.type_of(0);
    let bin = DataType::Struct([Field::new("x", of.clone(), true), Field::new("y", DataType::Double, true)].into());
    call.returns(DataType::array(bin, true)).args.truncate(1);
    let finish = move |lists: Lists| {
        let column = Vector::Flat(lists.elements.clone());
        let values: Vec<f64> = match of {
            DataType::Float | DataType::Double => doubles(&column).to_vec(),
            DataType::Decimal(of) => {
                i128::column(&column).iter().map(|&digits| decimal::to_double(digits, of.scale)).collect()
            }
            _ => longs(&column).iter().map(|&value| value as f64).collect(),
        };
        let (mut all, mut ends) = (Vec::new(), Vec::new());
        for group in 0..lists.rows() {
            all.extend(bins_of(&values[lists.range(group)], limit as usize));
            ends.push(all.len());
        }
        let centres = all.iter().map(|&(centre, _)| centre);
        let centres = match of {
            DataType::Double => Vector::flat(Float64Array::from_iter_values(centres)),
            DataType::Float => {
                Vector::flat(arrow_array::Float32Array::from_iter_values(centres.map(|centre| centre as f32)))
            }
            DataType::Decimal(to) => {
                decimal_vector(centres.map(|centre| decimal::from_double(centre, to).unwrap_or(0)).collect(), None, &of)
            }
            _ => integer_vector(Int64Array::from_iter_values(centres.map(|centre| centre as i64)), &of),
        };
        let heights = Vector::flat(Float64Array::from_iter_values(all.iter().map(|&(_, height)| height)));
        Ok(list_array(
            offsets_of(&ends)?,
            struct_array(vec![centres.flatten(), heights.flatten()], all.len(), None),
            non_empty(&lists),
        )
        .into())
    };
    Ok(collected(call, false, finish).order_sensitive().variant(limit))
}

/// Ben-Haim and Tom-Tov's streaming histogram. Of several nearest pairs, Hive's seeded generator picks one.
fn bins_of(values: &[f64], limit: usize) -> Vec<(f64, f64)> {
    let (mut bins, mut random) = (Vec::<(f64, f64)>::new(), JavaRandom::new(31_183));
    for &value in values {
        match bins.binary_search_by(|(centre, _)| centre.total_cmp(&value)) {
            Ok(at) => bins[at].1 += 1.0,
            Err(at) => bins.insert(at, (value, 1.0)),
        }
        if bins.len() <= limit {
            continue;
        }
        let (mut nearest, mut smallest, mut ties) = (0, f64::INFINITY, 1.0);
        for (at, gap) in bins.windows(2).map(|pair| pair[1].0 - pair[0].0).enumerate() {
            ties = if gap < smallest { 1.0 } else { ties + f64::from(gap == smallest) };
            if gap < smallest || (gap == smallest && random.double() <= 1.0 / ties) {
                (nearest, smallest) = (at, gap);
            }
        }
        let ((left, left_height), (right, right_height)) = (bins[nearest], bins.remove(nearest + 1));
        let height = left_height + right_height;
        bins[nearest] = (left * (left_height / height) + right / height * right_height, height);
    }
    bins
}

/// The linear congruential generator that `java.util.Random` specifies.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x0005_deec_e66d;

    fn new(seed: u64) -> Self {
        Self(seed ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - count)
    }

    fn double(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1u64 << 53) as f64
    }
}
