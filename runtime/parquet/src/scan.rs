//! Reading a row group: filter a window of rows, then decode the output for the survivors alone.

use firesteel_diagnostic::Result;
use firesteel_physical::{Emit, Flow, ScanRequest};
use firesteel_types::{Fields, Value};

use crate::file::ParquetFile;
use crate::filters::{Cascade, Measured};
use crate::row_group::RowGroup;
use crate::rows::Rows;

/// Several batches, so that the later filters still see enough rows to be worth a call.
const WINDOW_BATCHES: usize = 5;
/// Survivors wait for a batch to fill only over this many rows, since the pages that hold them wait too.
const MAX_WAITING_SPAN: u32 = 1 << 18;

/// One scan of a table, shared by its threads and its files.
pub struct ParquetScan {
    fields: Fields,
    request: ScanRequest,
    columns_to_read: Vec<usize>,
    filters: Vec<Measured>,
}

impl ParquetScan {
    pub fn new(fields: Fields, request: ScanRequest) -> Self {
        let filters = request.filters.iter().cloned().map(Measured::new).collect();
        Self { fields, columns_to_read: request.columns_to_read(), filters, request }
    }

    /// `partition` holds the values of the table's last columns, which are not read from the file.
    pub fn read(&self, file: &ParquetFile, row_group: usize, partition: &[Value], emit: Emit<'_>) -> Result<Flow> {
        let handle = file.reopen().map_err(|cause| cause.in_file(file.path()))?;
        let stored = self.fields.len() - partition.len();
        let column = |&position: &usize| {
            (position, &self.fields[position], position.checked_sub(stored).map(|key| &partition[key]))
        };
        let mut group = RowGroup::new(file, &handle, row_group, self.columns_to_read.iter().map(column))?;
        let may_pass = self.request.filters.iter().all(|filter| {
            filter.may_pass(&filter.columns().iter().map(|&position| group.statistics(position)).collect::<Vec<_>>())
        });
        if may_pass { self.read_windows(&mut group, emit) } else { Ok(Flow::Continue) }
    }

    fn read_windows(&self, group: &mut RowGroup<'_>, emit: Emit<'_>) -> Result<Flow> {
        group.announce()?;
        let batch_rows = self.request.batch_rows;
        let mut cascade = Cascade::new(&self.filters, batch_rows);
        let mut waiting = Vec::new();
        let mut window_end = 0;
        for window in (Rows::Dense { start: 0, end: group.rows() }).chunks(WINDOW_BATCHES * batch_rows) {
            window_end += window.len() as u32;
            let mut ready = cascade.run(group, window)?;
            let is_due = |rows: usize, first: Option<u32>| {
                rows >= batch_rows * 3 / 4
                    || window_end == group.rows()
                    || first.is_none_or(|first| window_end - first > MAX_WAITING_SPAN)
            };
            if !waiting.is_empty() || !is_due(ready.len(), ready.first()) {
                ready.append_to(&mut waiting);
                if !is_due(waiting.len(), waiting.first().copied()) {
                    group.release(waiting[0]);
                    continue;
                }
                ready = Rows::listed(&waiting);
            }
            for rows in ready.even_chunks(batch_rows) {
                if emit(group.read(&self.request.columns, rows)?)? == Flow::Stop {
                    return Ok(Flow::Stop);
                }
            }
            waiting.clear();
            group.release(window_end);
        }
        Ok(Flow::Continue)
    }
}
