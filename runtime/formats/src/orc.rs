//! ORC files as a table. A morsel is a stripe, or a whole file if that is small.

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_orc::OrcFile;
use firesteel_physical::{Emit, Flow, Morsels, ScanRequest};
use firesteel_text::Options;
use firesteel_types::{Field, Fields, Settings};

use crate::cannot_read;
use crate::format::{FileScan, FormatReader, MIN_DIVIDED_BYTES};
use crate::listing::DataFile;
use crate::merge::merged_fields;

pub(crate) struct OrcReader {
    merges_schemas: bool,
}

impl OrcReader {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self { merges_schemas: options.flag("mergeSchema", settings.flag("spark.sql.orc.mergeSchema", false))? })
    }
}

fn open(file: &DataFile) -> Result<OrcFile> {
    file.open().and_then(OrcFile::open).map_err(cannot_read(&file.place))
}

impl FormatReader for OrcReader {
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>> {
        merged_fields(if self.merges_schemas { files } else { &files[..1] }, |file| {
            open(file)?.fields().map_err(cannot_read(&file.place))
        })
    }

    fn row_count(&self, files: &[DataFile]) -> Option<u64> {
        files.iter().try_fold(0, |rows: u64, file| rows.checked_add(open(file).ok()?.rows()))
    }

    fn scan(self: Arc<Self>, files: Vec<DataFile>, fields: Fields, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        let mut morsels = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if file.version.size < MIN_DIVIDED_BYTES {
                morsels.push((index, None));
            } else {
                morsels.extend((0..open(file)?.stripes()).map(|stripe| (index, Some(stripe))));
            }
        }
        Ok(Box::new(OrcMorsels { scan: FileScan { files, fields, request }, morsels }))
    }
}

struct OrcMorsels {
    scan: FileScan,
    /// A file's place in the scan's, and the one stripe to read unless all are.
    morsels: Vec<(usize, Option<usize>)>,
}

impl Morsels for OrcMorsels {
    fn count(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let (index, only) = self.morsels[morsel];
        let (file, columns) = (open(&self.scan.files[index])?, self.scan.stored_columns(index));
        let failed = cannot_read(&self.scan.files[index].place);
        for stripe in only.map_or(0..file.stripes(), |stripe| stripe..stripe + 1) {
            let mut stripe = file.stripe(stripe, &self.scan.fields, &columns).map_err(&failed)?;
            while let Some(stored) = stripe.next_batch(self.scan.request.batch_rows).map_err(&failed)? {
                if emit(self.scan.finish(index, &columns, &stored)?)? == Flow::Stop {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
