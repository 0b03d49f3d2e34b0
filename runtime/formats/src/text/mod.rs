//! The formats whose records are lines of text. Reading blocks, splitting files among threads and dealing with bad
//! records are shared; each format only turns a block into columns.

mod blocks;
mod csv;
mod csv_detection;
mod hive;
mod json;
mod lines;
mod problem;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use arrow_array::{ArrayRef, StringViewArray};
use arrow_buffer::BooleanBuffer;
pub(crate) use csv::Csv;
pub(crate) use csv_detection::detect_csv_options;
use firesteel_diagnostic::Result;
use firesteel_physical::{Emit, Flow, Morsels, ScanRequest};
use firesteel_text::{Mode, Options};
use firesteel_types::{Field, Fields};
use firesteel_vector::{Batch, Vector};
pub(crate) use hive::HiveText;
pub(crate) use json::Json;
pub(crate) use lines::Lines;

use self::blocks::{Block, Framing, Input, Split};
use self::problem::{Problem, find_non_utf8};
use crate::Warnings;
use crate::format::{FileScan, FormatReader};
use crate::listing::DataFile;

pub(crate) trait TextFormat: Send + Sync + Sized + 'static {
    fn framing(&self) -> Framing;

    fn infer(reader: &TextReader<Self>, files: &[DataFile]) -> Result<Vec<Field>>;

    /// Gives a block's records to `take` in batches, and returns how much of the block they cover; `None` if `take`
    /// said to stop.
    fn decode(&self, block: &Block<'_>, wanted: &Wanted, take: Take<'_>) -> Result<Option<usize>>;
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(Decoded<'_>) -> Result<Flow>;

/// What a scan needs of each record.
pub(crate) struct Wanted {
    /// All that a record holds.
    fields: Vec<Field>,
    /// Positions in `fields`, ascending.
    columns: Vec<usize>,
    batch_rows: usize,
    mode: Option<Mode>,
}

pub(crate) struct Decoded<'a> {
    /// Each row's record, as a part of the block.
    records: &'a [&'a [u8]],
    /// One for each wanted column.
    columns: Vec<ArrayRef>,
    problems: Vec<Problem<'a>>,
}

pub(crate) struct TextReader<F> {
    format: F,
    input: Input,
    /// `None` stops at the first bad record, as `FailFast` does, but is also stricter than Spark about what is bad.
    mode: Option<Mode>,
    corrupt_column: String,
    warnings: Warnings,
}

impl<F: TextFormat> TextReader<F> {
    pub(crate) fn new(format: F, options: &Options, warnings: &Warnings) -> Result<Self> {
        Ok(Self {
            input: Input::new(options, format.framing())?,
            format,
            mode: options.mode()?,
            corrupt_column: options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record").to_owned(),
            warnings: warnings.clone(),
        })
    }

    /// Folds all blocks of `files` into one state for each thread. `add` returns how much of its block it consumed.
    fn fold_blocks<S: Send>(
        &self,
        files: &[DataFile],
        start: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, &Block<'_>) -> Result<usize> + Sync,
    ) -> Result<Vec<S>> {
        let (splits, next) = (self.input.splits(files), AtomicUsize::new(0));
        let work = || {
            let mut state = start();
            while let Some(split) = splits.get(next.fetch_add(1, Relaxed)) {
                self.input.read(&files[split.file], split, &mut |block| add(&mut state, block).map(Some))?;
            }
            Ok(state)
        };
        let threads = if splits.len() > 1 {
            std::thread::available_parallelism().map_or(1, usize::from).min(splits.len())
        } else {
            1
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let others =
                others.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            std::iter::once(work()).chain(others).collect()
        })
    }
}

impl<F: TextFormat> FormatReader for TextReader<F> {
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>> {
        F::infer(self, files)
    }

    fn scan(self: Arc<Self>, files: Vec<DataFile>, fields: Fields, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        let stored = fields.len() - files.first().map_or(0, |file| file.partition.len());
        let corrupt_column = fields[..stored].iter().position(|field| *field.name == self.corrupt_column);
        let in_records: Vec<_> = (0..stored).filter(|&column| Some(column) != corrupt_column).collect();
        let columns_to_read = request.columns_to_read();
        let wanted = Wanted {
            fields: in_records.iter().map(|&column| fields[column].clone()).collect(),
            columns: (0..in_records.len())
                .filter(|&at| columns_to_read.binary_search(&in_records[at]).is_ok())
                .collect(),
            batch_rows: request.batch_rows,
            // Declaring a column for bad records is asking to keep them.
            mode: self.mode.or(corrupt_column.map(|_| Mode::Permissive)),
        };
        let splits = self.input.splits(&files);
        let bad_records = files.iter().map(|_| AtomicU64::new(0)).collect();
        let scan = FileScan { files, fields, request };
        Ok(Box::new(TextScan { reader: self, scan, splits, corrupt_column, wanted, bad_records }))
    }
}

struct TextScan<F> {
    reader: Arc<TextReader<F>>,
    scan: FileScan,
    splits: Vec<Split>,
    corrupt_column: Option<usize>,
    wanted: Wanted,
    /// For each file.
    bad_records: Vec<AtomicU64>,
}

impl<F: TextFormat> Morsels for TextScan<F> {
    fn count(&self) -> usize {
        self.splits.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let split = &self.splits[morsel];
        let columns = self.scan.stored_columns(split.file);
        self.reader.input.read(&self.scan.files[split.file], split, &mut |block| {
            self.reader.format.decode(block, &self.wanted, &mut |decoded| {
                emit(self.scan.finish(split.file, &columns, &self.assemble(split.file, block, decoded)?)?)
            })
        })
    }
}

impl<F> TextScan<F> {
    /// Deals with the bad records, and gives the stored columns that the scan reads.
    fn assemble(
        &self,
        file: usize,
        block: &Block<'_>,
        Decoded { records, columns, mut problems }: Decoded<'_>,
    ) -> Result<Batch> {
        if self.wanted.mode.is_none() {
            problems.splice(..0, find_non_utf8(block, records));
        }
        let mut is_good = vec![true; if problems.is_empty() { 0 } else { records.len() }];
        if let Some(first) = problems.iter().min_by_key(|problem| problem.row) {
            if matches!(self.wanted.mode, None | Some(Mode::FailFast)) {
                return Err(first.error(block, records[first.row], self.wanted.mode.is_none()));
            }
            problems.iter().for_each(|problem| is_good[problem.row] = false);
            self.bad_records[file].fetch_add(is_good.iter().filter(|&&is_good| !is_good).count() as u64, Relaxed);
        }
        let mut columns: Vec<Vector> = columns.into_iter().map(Vector::Flat).collect();
        if let Some(at) =
            self.corrupt_column.and_then(|column| self.scan.stored_columns(file).binary_search(&column).ok())
        {
            let text = |(row, record): (usize, &&[u8])| {
                (is_good.get(row) == Some(&false)).then(|| String::from_utf8_lossy(record).into_owned())
            };
            columns.insert(at, Vector::flat(records.iter().enumerate().map(text).collect::<StringViewArray>()));
        }
        let batch = Batch::new(columns, records.len());
        let drops = self.wanted.mode == Some(Mode::DropMalformed) && !problems.is_empty();
        Ok(if drops { batch.filter(&BooleanBuffer::from(is_good)) } else { batch })
    }
}

impl<F> Drop for TextScan<F> {
    fn drop(&mut self) {
        let fate = if self.wanted.mode == Some(Mode::DropMalformed) {
            "dropped"
        } else {
            "kept, with NULL for what did not fit"
        };
        for (file, count) in self.scan.files.iter().zip(&self.bad_records) {
            match count.load(Relaxed) {
                0 => {}
                1 => self.reader.warnings.add(format!("1 malformed record of {} was {fate}.", file.place)),
                count => self.reader.warnings.add(format!("{count} malformed records of {} were {fate}.", file.place)),
            }
        }
    }
}

/// Gives `records` to `take` a batch at a time, converted by `convert`.
fn in_batches<'a>(
    mut records: impl Iterator<Item = &'a [u8]>,
    wanted: &Wanted,
    take: Take<'_>,
    mut convert: impl FnMut(&[&'a [u8]], &mut Vec<Problem<'a>>) -> Vec<ArrayRef>,
) -> Result<Flow> {
    loop {
        let records: Vec<_> = records.by_ref().take(wanted.batch_rows).collect();
        if records.is_empty() {
            return Ok(Flow::Continue);
        }
        let mut problems = Vec::new();
        let columns = convert(&records, &mut problems);
        if take(Decoded { records: &records, columns, problems })? == Flow::Stop {
            return Ok(Flow::Stop);
        }
    }
}
