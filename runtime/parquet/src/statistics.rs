//! What footers say about a column: bounds to prune row groups by, and estimates for the optimizer.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_buffer::Buffer;
use arrow_schema::DataType as Arrow;
use firesteel_physical::ColumnStatistics;
use firesteel_types::{DataType, Field, Value};
use firesteel_vector::value_at;
use parquet::basic::{Encoding, SortOrder, Type as Physical};

use crate::corrupt::Decoded;
use crate::file::{FileColumn, ParquetFile};

impl FileColumn<'_> {
    /// Bounds and the number of nulls.
    pub(crate) fn statistics(self, row_group: usize) -> ColumnStatistics {
        let Some(written) = self.chunk(row_group).statistics().filter(|_| self.is_decodable) else {
            return ColumnStatistics::default();
        };
        let descriptor = self.leaf.descriptor;
        let is_ordered = match descriptor.physical_type() {
            // Writers disagree on where NaN belongs, and on how INT96 sorts.
            Physical::FLOAT | Physical::DOUBLE | Physical::INT96 => false,
            // Old writers compared everything as signed.
            Physical::INT32 | Physical::INT64 if descriptor.sort_order() == SortOrder::SIGNED => true,
            _ => !written.is_min_max_deprecated(),
        };
        let bound = |bytes: Option<&[u8]>| self.value(bytes.filter(|_| is_ordered)?);
        ColumnStatistics {
            min: bound(written.min_bytes_opt()),
            max: bound(written.max_bytes_opt()),
            nulls: if descriptor.max_def_level() == 0 { Some(0) } else { written.null_count_opt() },
            distinct: None,
        }
    }

    fn value(self, bytes: &[u8]) -> Option<Value> {
        match self.leaf.wanted {
            DataType::String => str::from_utf8(bytes).ok().map(Value::from),
            DataType::Binary => Some(Value::Binary(bytes.into())),
            // The usual keys, without the cost of an array.
            DataType::Int if *self.leaf.meaning == Arrow::Int32 => {
                Some(i32::from_le_bytes(bytes.try_into().ok()?).into())
            }
            DataType::Long if *self.leaf.meaning == Arrow::Int64 => {
                Some(i64::from_le_bytes(bytes.try_into().ok()?).into())
            }
            wanted => Some(value_at(&self.leaf.decode(Buffer::from(bytes), 1).ok()?, 0, wanted)),
        }
    }

    /// The number of different values in one row group, if the writer or its dictionary tells.
    fn distinct_in(self, file: &ParquetFile, row_group: usize) -> Decoded<Option<u64>> {
        let chunk = self.chunk(row_group);
        let overflowed = chunk.page_encoding_stats_mask().is_some_and(|used| used.is_set(Encoding::PLAIN));
        let written = chunk.statistics().and_then(|written| written.distinct_count_opt());
        if written.is_some() || overflowed {
            return Ok(written);
        }
        let handle = file.reopen()?;
        let Some(mut pages) = self.pages(&handle, row_group)? else { return Ok(None) };
        pages.next_place()?;
        Ok(pages.dictionary_len().map(|entries| entries as u64))
    }
}

/// Estimates for a column over all of `files`.
pub fn column_statistics(files: &[Arc<ParquetFile>], field: &Field) -> ColumnStatistics {
    let mut groups = Vec::new();
    for file in files {
        let Ok(Some(column)) = file.find(field) else { return ColumnStatistics::default() };
        groups
            .extend((0..file.row_groups()).filter(|&group| file.rows_in(group) > 0).map(|group| (file, column, group)));
    }
    let Some(&(file, column, group)) = groups.get(groups.len().saturating_sub(1) / 2) else {
        return ColumnStatistics::default();
    };
    let each: Vec<_> = groups.iter().map(|&(_, column, group)| column.statistics(group)).collect();
    let extreme = |bound: fn(&ColumnStatistics) -> Option<&Value>, further: Ordering| {
        let bounds: Vec<_> = each.iter().map(bound).collect::<Option<_>>()?;
        bounds.into_iter().reduce(|a, b| if b.compare(a) == Some(further) { b } else { a }).cloned()
    };
    let (min, max) =
        (extreme(|group| group.min.as_ref(), Ordering::Less), extreme(|group| group.max.as_ref(), Ordering::Greater));
    let rows: u64 = groups.iter().map(|&(file, _, group)| u64::from(file.rows_in(group))).sum();

    let follows = |pair: &[ColumnStatistics]| Some(pair[0].max.as_ref()?.compare(pair[1].min.as_ref()?)?.is_le());
    let is_sorted = each.windows(2).all(|pair| follows(pair) == Some(true));
    let sample_rows = u64::from(file.rows_in(group));
    let in_sample = column.distinct_in(file, group).ok().flatten().unwrap_or(sample_rows).min(sample_rows);
    let width = match (&min, &max) {
        (Some(Value::Int(min)), Some(Value::Int(max))) => Some(max.abs_diff(*min).saturating_add(1)),
        _ => None,
    };
    // Values that repeat often within a row group are taken to be all there are, unless the groups are in order.
    let repeats = if width.is_some() { 32 } else { 8 };
    let is_saturated = !is_sorted && in_sample * repeats <= sample_rows;
    let distinct = if is_saturated { in_sample } else { (in_sample as f64 * rows as f64 / sample_rows as f64) as u64 };
    let nulls = each.iter().try_fold(0_u64, |total, group| total.checked_add(group.nulls?));
    ColumnStatistics { min, max, nulls, distinct: Some(distinct.min(width.unwrap_or(u64::MAX)).max(1)) }
}
