//! A scan's filters, run one after another so that each sees only what those before it passed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use arrow_array::ArrayRef;
use firesteel_diagnostic::Result;
use firesteel_physical::{FilterKind, ScanFilter};
use firesteel_types::DataType;
use firesteel_vector::{Batch, null_array};

use crate::column::{Column, DictionaryFilter};
use crate::corrupt::Decoded;
use crate::kernels::Verdicts;
use crate::row_group::RowGroup;
use crate::rows::Rows;

/// An optional filter that passes more than this share of a window rests, for twice as long each time.
const WEAK_SHARE: f32 = 0.85;

/// A filter, and what all threads have measured of it.
pub(crate) struct Measured {
    filter: Arc<dyn ScanFilter>,
    /// Decoding costs the same however few of a window's rows are left, so it is set against whole windows.
    load_nanos: AtomicU64,
    window_rows: AtomicU64,
    test_nanos: AtomicU64,
    tested_rows: AtomicU64,
    dropped_rows: AtomicU64,
}

impl Measured {
    pub(crate) fn new(filter: Arc<dyn ScanFilter>) -> Self {
        let [load_nanos, window_rows, test_nanos, tested_rows, dropped_rows] = Default::default();
        Self { filter, load_nanos, window_rows, test_nanos, tested_rows, dropped_rows }
    }

    /// Lower goes first: the time for each row dropped. One that is yet to be measured goes first, so that it is.
    fn rank(&self) -> f32 {
        let ratio = |a: &AtomicU64, b: &AtomicU64| a.load(Relaxed) as f32 / (b.load(Relaxed) + 1) as f32;
        if self.filter.kind() == FilterKind::Fallible {
            return f32::INFINITY;
        }
        let nanos = ratio(&self.test_nanos, &self.tested_rows) + ratio(&self.load_nanos, &self.window_rows) / 4.0;
        nanos / ratio(&self.dropped_rows, &self.tested_rows).max(1e-6)
    }
}

/// The filters at work on one row group.
pub(crate) struct Cascade<'a> {
    stages: Vec<Stage<'a>>,
    batch_rows: usize,
    survivors: Vec<u32>,
    spare: Vec<u32>,
}

struct Stage<'a> {
    measured: &'a Measured,
    rank: f32,
    dictionary: OnDictionary,
    windows_to_rest: u32,
    next_rest: u32,
}

enum OnDictionary {
    NotYet,
    Never,
    Tested(DictionaryFilter),
}

impl<'a> Cascade<'a> {
    pub(crate) fn new(filters: &'a [Measured], batch_rows: usize) -> Self {
        let stage = |measured| Stage {
            measured,
            rank: 0.0,
            dictionary: OnDictionary::NotYet,
            windows_to_rest: 0,
            next_rest: 2,
        };
        Self { stages: filters.iter().map(stage).collect(), batch_rows, survivors: Vec::new(), spare: Vec::new() }
    }

    /// The rows of `window` that pass.
    pub(crate) fn run(&mut self, group: &mut RowGroup<'_>, window: Rows<'static>) -> Result<Rows<'_>> {
        self.stages.iter_mut().for_each(|stage| stage.rank = stage.measured.rank());
        // Being stable, the sort leaves the fallible filters in the order in which they were written.
        self.stages.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        let mut is_whole = true;
        for stage in &mut self.stages {
            let rows = if is_whole { window } else { Rows::listed(&self.survivors) };
            if rows.len() == 0 {
                break;
            }
            if stage.windows_to_rest > 0 {
                stage.windows_to_rest -= 1;
                continue;
            }
            self.spare.clear();
            stage.run(group, window, rows, self.batch_rows, &mut self.spare)?;
            if stage.measured.filter.kind() == FilterKind::Optional
                && self.spare.len() as f32 > rows.len() as f32 * WEAK_SHARE
            {
                stage.windows_to_rest = stage.next_rest;
                stage.next_rest = stage.next_rest.saturating_mul(2);
            } else if self.spare.len() < rows.len() {
                std::mem::swap(&mut self.survivors, &mut self.spare);
                is_whole = false;
            }
        }
        Ok(if is_whole { window } else { Rows::listed(&self.survivors) })
    }
}

impl Stage<'_> {
    fn run(
        &mut self,
        group: &mut RowGroup<'_>,
        window: Rows<'_>,
        rows: Rows<'_>,
        batch_rows: usize,
        passed: &mut Vec<u32>,
    ) -> Result<()> {
        let Measured { filter, .. } = self.measured;
        let start = Instant::now();
        for &position in filter.columns() {
            group.with_column(position, |column| column.load(rows))?;
        }
        if let (OnDictionary::NotYet, &[position]) = (&self.dictionary, filter.columns()) {
            let rows_to_come = (group.rows() - window.first().unwrap_or(0)) as usize * rows.len() / window.len();
            let dictionary = group.with_column(position, |column| dictionary_worth_testing(column, rows_to_come))?;
            if let Some((values, data_type)) = dictionary.flatten() {
                // An error may be that of an entry which no row has, so it is left for the rows to find.
                self.dictionary =
                    test_dictionary(&**filter, values, data_type).map_or(OnDictionary::Never, OnDictionary::Tested);
            }
        }
        let loaded = Instant::now();

        let mut rest = rows;
        while rest.len() > 0 {
            let (mut verdicts, mut undecided) = (None, rest.split(rest.len()).into());
            if let OnDictionary::Tested(dictionary) = &self.dictionary {
                let tested = group.with_column(filter.columns()[0], |column| column.test_codes(rest, dictionary))?;
                (verdicts, undecided) = tested.expect("a column with a dictionary is stored");
            }
            let [these, after]: [Rows<'_>; 2] = undecided;
            match verdicts {
                Some(verdicts) => these.append_kept(&verdicts, passed),
                None => {
                    for rows in these.even_chunks(batch_rows) {
                        rows.append_kept(&filter.test(&group.read(filter.columns(), rows)?)?, passed);
                    }
                }
            }
            rest = after;
        }

        let add = |total: &AtomicU64, amount: usize| total.fetch_add(amount as u64, Relaxed);
        add(&self.measured.load_nanos, (loaded - start).as_nanos() as usize);
        add(&self.measured.test_nanos, loaded.elapsed().as_nanos() as usize);
        add(&self.measured.window_rows, window.len());
        add(&self.measured.tested_rows, rows.len());
        add(&self.measured.dropped_rows, rows.len() - passed.len());
        Ok(())
    }
}

/// Testing a code costs about half of what testing a number does, and far less than testing a string.
fn dictionary_worth_testing<'a>(
    column: &mut Column<'a>,
    rows_to_come: usize,
) -> Decoded<Option<(ArrayRef, &'a DataType)>> {
    let rows_for_each = if matches!(column.data_type(), DataType::String | DataType::Binary) { 1 } else { 2 };
    match column.dictionary_len() {
        Some(entries) if entries * rows_for_each <= rows_to_come => {
            Ok(Some((column.dictionary()?.clone(), column.data_type())))
        }
        _ => Ok(None),
    }
}

fn test_dictionary(filter: &dyn ScanFilter, entries: ArrayRef, data_type: &DataType) -> Result<DictionaryFilter> {
    let test = |values: ArrayRef| filter.test(&Batch { rows: values.len(), columns: vec![values.into()] });
    Ok(DictionaryFilter {
        entries: Verdicts::new(&test(entries)?),
        null_passes: test(null_array(data_type, 1))?.value(0),
    })
}
