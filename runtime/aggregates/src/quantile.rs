//! Percentiles.

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Float64Array, Int64Array};
use arrow_buffer::OffsetBuffer;
use firesteel_binding::Call;
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::{doubles, integer_vector, longs};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};
use firesteel_vector::{RowKeys, Vector, list_array, ordered_bits, with_nulls};

use crate::collect::{collected, non_empty};
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new(
        "percentile(value: numeric|year_month|day_time, fraction: const double|array<double>, frequency: integral = 1)",
        |call| {
            let fractions = Fractions::of(call.constant(1))?;
            call.args.remove(1);
            if call.constant(1) == Some(&Value::Int(1)) {
                call.args.pop();
            }
            exact(call, Percentile { fractions, is_discrete: false, descending: false })
        },
    )
    .doc("The value below which `fraction` of them lie, interpolated. Each row counts `frequency` times.")
    .example("percentile(y, array(0.25, 0.5))", "[1.75,3.0]"),
    Function::new("median(value: numeric|year_month|day_time)", |call| {
        let fractions = Fractions { values: vec![0.5], is_list: false };
        exact(call, Percentile { fractions, is_discrete: false, descending: false })
    })
    .doc("The middle value, or the mean of the middle two.")
    .example("median(y)", "3.0"),
    Function::new(
        "percentile_cont(fraction: const double|array<double>, key: numeric|year_month|day_time, descending: const boolean)",
        |call| within_group(call, false),
    )
    .doc("The percentile of the key of `WITHIN GROUP`, interpolated.")
    .example("percentile_cont(0.25) WITHIN GROUP (ORDER BY y)", "1.75"),
    Function::new(
        "percentile_disc(fraction: const double|array<double>, key: numeric|year_month|day_time, descending: const boolean)",
        |call| within_group(call, true),
    )
    .doc("The first key of `WITHIN GROUP` up to which `fraction` of them lie.")
    .example("percentile_disc(0.25) WITHIN GROUP (ORDER BY y DESC)", "6.0"),
    Function::new(
        "approx_percentile or percentile_approx(value: numeric|date|timestamp|timestamp_ntz|year_month|day_time, \
         fraction: const double|array<double>, accuracy: const integral = 10000)",
        approximate,
    )
    .doc("A value up to which `fraction` of them lie, give or take one part in `accuracy`.")
    .example("approx_percentile(y, 0.5)", "2"),
];

#[derive(Debug)]
struct Fractions {
    values: Vec<f64>,
    is_list: bool,
}

impl Fractions {
    fn of(constant: Option<&Value>) -> Result<Self> {
        let (items, is_list) = match constant {
            Some(Value::Array(items)) => (&items[..], true),
            other => (other.map_or(&[][..], std::slice::from_ref), false),
        };
        let fraction = |item: &Value| match item {
            Value::Float(fraction) if (0.0..=1.0).contains(fraction) => Ok(*fraction),

            Value::Null => Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_NULL", "The fraction cannot be null.")),
            _ => Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The fraction must be from 0 to 1.")),
        };
        Ok(Self { values: items.iter().map(fraction).collect::<Result<_>>()?, is_list })
    }

    fn result_type(&self, of_one: DataType) -> DataType {
        if self.is_list { DataType::array(of_one, false) } else { of_one }
    }

    /// The results, given one value for each fraction of each group.
    fn results(&self, values: ArrayRef, groups: &Lists) -> Vector {
        if !self.is_list {
            return with_nulls(&values, non_empty(groups).as_ref()).into();
        }
        let nulls = if self.values.is_empty() {
            Some(arrow_buffer::NullBuffer::new_null(groups.rows()))
        } else {
            non_empty(groups)
        };
        list_array(OffsetBuffer::from_repeated_length(self.values.len(), groups.rows()), values, nulls).into()
    }
}

#[derive(Debug)]
struct Percentile {
    fractions: Fractions,
    is_discrete: bool,
    descending: bool,
}

fn within_group(call: &mut Call<'_>, is_discrete: bool) -> Result<Aggregation> {
    let (fractions, descending) = (Fractions::of(call.constant(0))?, call.constant(2) == Some(&Value::Boolean(true)));
    call.name_as(&format!("{}($0) WITHIN GROUP (ORDER BY $1{})", call.name, if descending { " DESC" } else { "" }));
    call.args = vec![call.args[1].clone()];
    exact(call, Percentile { fractions, is_discrete, descending })
}

fn exact(call: &mut Call<'_>, percentile: Percentile) -> Result<Aggregation> {
    let of_one = match call.type_of(0) {
        DataType::YearMonthInterval(_) => DataType::YEAR_TO_MONTH,
        DataType::DayTimeInterval(_) => DataType::DAY_TO_SECOND,
        _ => DataType::Double,
    };
    call.cast(0, &of_one)?;
    call.returns(percentile.fractions.result_type(of_one.clone()));
    let variant = format!("{:?}{}", percentile.fractions.values, if percentile.descending { " DESC" } else { "" });
    Ok(collected(call, false, move |lists| percentile.of_groups(&lists, &of_one)).variant(format_args!("{variant}")))
}

impl Percentile {
    fn of_groups(&self, lists: &Lists, of_one: &DataType) -> Result<Vector> {
        let (values, weights) = match lists.elements.as_struct_opt() {
            Some(pairs) => (pairs.column(0).clone().into(), Some(longs(&pairs.column(1).clone().into()))),
            None => (Vector::Flat(lists.elements.clone()), None),
        };
        if weights.iter().flat_map(|weights| weights.iter()).any(|&weight| weight < 0) {
            return Err(Error::new("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency is negative."));
        }
        let values = if *of_one == DataType::Double {
            doubles(&values)
        } else {
            longs(&values).iter().map(|&v| v as f64).collect()
        };
        let (mut results, mut sorted) = (Vec::new(), Vec::new());
        for group in 0..lists.rows() {
            sorted.splice(
                ..,
                lists.range(group).map(|at| (values[at], weights.as_ref().map_or(1, |weights| weights[at]))),
            );
            sorted.sort_unstable_by_key(
                |&(value, _)| if self.descending { !ordered_bits(value) } else { ordered_bits(value) },
            );
            (1..sorted.len()).for_each(|at| sorted[at].1 = sorted[at].1.saturating_add(sorted[at - 1].1));
            results.extend(self.fractions.values.iter().map(|&fraction| self.at(&sorted, fraction)));
        }
        let results = match of_one {
            DataType::Double => Vector::flat(Float64Array::from(results)),
            _ => integer_vector(Int64Array::from_iter_values(results.iter().map(|&value| value as i64)), of_one),
        };
        Ok(self.fractions.results(results.flatten(), lists))
    }

    /// `sorted` pairs each value with the number of rows up to and including it.
    fn at(&self, sorted: &[(f64, i64)], fraction: f64) -> f64 {
        let Some(&(last, total)) = sorted.last() else { return 0.0 };
        let nth = |rank: f64| {
            sorted.get(sorted.partition_point(|&(_, upto)| upto <= rank as i64)).map_or(last, |&(value, _)| value)
        };
        if self.is_discrete {
            return nth((fraction * total as f64).ceil() - 1.0);
        }
        let position = fraction * (total - 1) as f64;
        let (lower, higher) = (nth(position.floor()), nth(position.ceil()));
        if lower == higher {
            lower
        } else {
            (position.ceil() - position) * lower + (position - position.floor()) * higher
        }
    }
}

fn approximate(call: &mut Call<'_>) -> Result<Aggregation> {
    let fractions = Fractions::of(call.constant(1))?;
    let accuracy = call.constant(2).and_then(Value::as_int).filter(|accuracy| (1..=i32::MAX.into()).contains(accuracy));
    let accuracy = accuracy
        .ok_or_else(|| Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The accuracy must be a positive INT."))?;
    call.returns(fractions.result_type(call.type_of(0))).args.truncate(1);
    let variant = (fractions.values.clone(), accuracy);
    let pick = move |lists: Lists| {
        let (keys, mut picks, mut order) = (RowKeys::of(&lists.elements), Picks::default(), Vec::new());
        for group in 0..lists.rows() {
            order.splice(.., lists.range(group));
            let summary = Summary::new(order.len(), 1.0 / accuracy as f64);
            for &fraction in &fractions.values {
                picks.push_or_null(
                    summary.position(fraction).map(|at| *order.select_nth_unstable_by_key(at, |&at| keys.get(at)).1),
                );
            }
        }
        Ok(fractions.results(Vector::Flat(lists.elements.clone()).select(&picks.finish()).flatten(), &lists))
    };
    Ok(collected(call, false, pick).variant(variant))
}

/// The samples that Greenwald and Khanna's summary keeps of values that come all at once. Which it keeps depends only on
/// their number, so this gives the value that Spark picks from one partition of up to 50,000 rows.
struct Summary {
    /// Each sample's rank, counted from 1, and how much higher the summary allows that it might be.
    samples: Vec<(usize, usize)>,
    error: f64,
}

impl Summary {
    fn new(count: usize, error: f64) -> Self {
        let doubt = |rank: usize| if rank == 1 || rank == count { 0 } else { (2.0 * error * rank as f64) as usize };
        let (mut samples, mut rank) = (Vec::new(), count);
        while rank > 0 {
            samples.push((rank, doubt(rank)));
            // A sample stands for as many before it as keep it within the error, but never for the first.
            let covered = ((2.0 * error * count as f64).ceil() as usize).saturating_sub(doubt(rank) + 1).max(1);
            rank = if rank == 1 { 0 } else { rank.saturating_sub(covered).max(1) };
        }
        samples.reverse();
        Self { samples, error }
    }

    /// The position, in sorted order, of the value for `fraction`.
    fn position(&self, fraction: f64) -> Option<usize> {
        let &(count, _) = self.samples.last()?;
        let widest = self.samples.windows(2).map(|pair| pair[1].0 - pair[0].0 + pair[1].1).max().unwrap_or(1);
        let wanted = (fraction * count as f64).ceil() as usize;
        let is_near =
            |&&(rank, doubt): &&(usize, usize)| rank + doubt <= wanted + widest / 2 && wanted <= rank + widest / 2;
        Some(match fraction {
            _ if fraction <= self.error => 0,
            _ if fraction >= 1.0 - self.error => count - 1,
            _ => self.samples.iter().find(is_near).map_or(count, |&(rank, _)| rank) - 1,
        })
    }
}
