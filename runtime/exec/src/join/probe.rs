//! Pushing batches past a join table.

use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Context, Expr};
use firesteel_physical::{Emit, Flow, Join, JoinKind, Membership};
use firesteel_vector::{Batch, Vector, gather_slice, pack_bits, set_positions};

use super::buckets::{Buckets, Candidates, Pairs};
use super::table::JoinTable;
use crate::keys::NOT_FOUND;

pub(crate) struct Probe<'a> {
    join: &'a Join,
    table: &'a JoinTable,
    batch_rows: usize,
    /// Whether each of the table's rows has found a partner; empty for joins that do not ask.
    partnered: Vec<AtomicBool>,
}

/// Which rows of one side: all in order, or these.
type Chosen = Option<UInt32Array>;

impl<'a> Probe<'a> {
    pub fn new(join: &'a Join, table: &'a JoinTable, batch_rows: usize) -> Self {
        let asks =
            matches!(join.kind, JoinKind::Outer { table: true, .. } | JoinKind::TableMatching(_) | JoinKind::TableMark);
        let partnered = (0..if asks { table.rows.rows } else { 0 }).map(|_| AtomicBool::new(false)).collect();
        Self { join, table, batch_rows, partnered }
    }

    /// The table is empty, and so is the result whatever the probe's rows are.
    pub fn ignores_its_input(&self) -> bool {
        use JoinKind::{Mark, Outer, ProbeMatching, Single};
        self.table.rows.rows == 0
            && !matches!(self.join.kind, Outer { probe: true, .. } | Single | ProbeMatching(false) | Mark(_))
    }

    pub fn push(&self, batch: Batch, cx: &Context, next: Emit<'_>) -> Result<Flow> {
        let keys = batch.project(&self.join.keys).columns;
        let buckets = self.table.lookup(&keys, batch.rows);
        match &self.join.kind {
            JoinKind::Inner | JoinKind::Outer { probe: false, .. } => {
                self.emit_pairs(&batch, &buckets, cx, &mut |_| {}, next)
            }
            JoinKind::Outer { probe: true, .. } if matches!(self.table.buckets(), Buckets::Shared { .. }) => {
                let mut is_lonely = vec![true; batch.rows];
                let note = &mut |pairs: &Pairs| pairs.probe.iter().for_each(|&row| is_lonely[row as usize] = false);
                if self.emit_pairs(&batch, &buckets, cx, note, next)? == Flow::Stop {
                    return Ok(Flow::Stop);
                }
                let lonely = UInt32Array::from(set_positions(&pack_bits(&is_lonely, |lonely| lonely)));
                let nobody = UInt32Array::new_null(lonely.len());
                next(self.output(&batch, &Some(lonely), &nobody))
            }
            JoinKind::Outer { probe: true, .. } | JoinKind::Single => {
                next(self.output(&batch, &None, &self.only_partners(&batch, &buckets, cx)?))
            }
            JoinKind::ProbeMatching(wanted) => {
                let found = self.has_partner(&batch, &buckets, cx)?;
                next(batch.project(&self.join.output).filter(&if *wanted { found } else { !&found }))
            }
            JoinKind::Mark(membership) => {
                let mark = self.mark(membership, &batch, &keys, &buckets, cx)?;
                next(self.marked(&batch, 0, mark))
            }
            JoinKind::TableMatching(_) | JoinKind::TableMark => {
                let buckets = self.without_settled(buckets);
                self.matches(&batch, &buckets, cx).try_for_each(|pairs| pairs.map(drop))?;
                Ok(Flow::Continue)
            }
        }
    }

    /// The rows that the table itself contributes, once every probe is done.
    pub fn table_rows(&self) -> Option<Batch> {
        let partnered = || self.partnered.iter().map(|flag| flag.load(Ordering::Relaxed)).collect::<BooleanBuffer>();
        let wanted = match self.join.kind {
            JoinKind::TableMatching(true) => partnered(),
            JoinKind::TableMatching(false) | JoinKind::Outer { table: true, .. } => !&partnered(),
            JoinKind::TableMark => {
                return Some(self.marked(
                    &self.table.rows,
                    self.join.probe.fields.len(),
                    BooleanArray::new(partnered(), None),
                ));
            }
            _ => return None,
        };
        let rows = UInt32Array::from(set_positions(&wanted));
        let nulls = self.join.probe.fields.iter().map(|field| Vector::nulls_of(&field.data_type, rows.len()));
        Some(self.output(&Batch::new(nulls.collect(), rows.len()), &None, &rows))
    }

    /// The pairs that have equal keys and pass the condition.
    fn matches<'b>(
        &'b self,
        batch: &'b Batch,
        buckets: &'b [u32],
        cx: &'b Context,
    ) -> impl Iterator<Item = Result<Pairs>> + 'b {
        Candidates::new(self.table.buckets(), buckets, self.batch_rows).map(move |mut pairs| {
            if let Some(condition) = &self.join.condition {
                let passed = set_positions(&condition.test(&self.side_by_side(batch, &pairs), cx)?);
                pairs =
                    Pairs { probe: gather_slice(&pairs.probe, &passed), table: gather_slice(&pairs.table, &passed) };
            }
            if !self.partnered.is_empty() {
                // Reading first keeps a popular row's cache line from bouncing between cores.
                let flags = pairs.table.iter().map(|&row| &self.partnered[row as usize]);
                flags.filter(|flag| !flag.load(Ordering::Relaxed)).for_each(|flag| flag.store(true, Ordering::Relaxed));
            }
            Ok(pairs)
        })
    }

    /// With no condition, a bucket's rows all find a partner at once, so one visit to it is enough.
    fn without_settled(&self, mut buckets: Vec<u32>) -> Vec<u32> {
        if let (None, Buckets::Shared { starts, rows }) = (&self.join.condition, self.table.buckets()) {
            for bucket in buckets.iter_mut().filter(|bucket| **bucket != NOT_FOUND) {
                let first = &self.partnered[rows[starts[*bucket as usize] as usize] as usize];
                if first.load(Ordering::Relaxed) {
                    *bucket = NOT_FOUND;
                } else {
                    first.store(true, Ordering::Relaxed);
                }
            }
        }
        buckets
    }

    fn emit_pairs(
        &self,
        batch: &Batch,
        buckets: &[u32],
        cx: &Context,
        note: &mut dyn FnMut(&Pairs),
        next: Emit<'_>,
    ) -> Result<Flow> {
        let is_unique = !matches!(self.table.buckets(), Buckets::Shared { .. });
        for pairs in self.matches(batch, buckets, cx) {
            let pairs = pairs?;
            note(&pairs);
            let is_whole_batch = is_unique && pairs.probe.len() == batch.rows;
            if next(self.output(batch, &(!is_whole_batch).then(|| pairs.probe.into()), &pairs.table.into()))?
                == Flow::Stop
            {
                return Ok(Flow::Stop);
            }
        }
        Ok(Flow::Continue)
    }

    /// Each row's one partner, or null.
    fn only_partners(&self, batch: &Batch, buckets: &[u32], cx: &Context) -> Result<UInt32Array> {
        let mut partners = vec![NOT_FOUND; batch.rows];
        for pairs in self.matches(batch, buckets, cx) {
            let pairs = pairs?;
            for (&row, &partner) in pairs.probe.iter().zip(&pairs.table) {
                if std::mem::replace(&mut partners[row as usize], partner) != NOT_FOUND {
                    let message = "A subquery that is used as a value gave more than one row.";
                    return Err(Error::new("SCALAR_SUBQUERY_TOO_MANY_ROWS", message));
                }
            }
        }
        let nulls = NullBuffer::new(pack_bits(&partners, |partner| partner != NOT_FOUND));
        Ok(UInt32Array::new(partners.into(), Some(nulls).filter(|nulls| nulls.null_count() > 0)))
    }

    fn has_partner(&self, batch: &Batch, buckets: &[u32], cx: &Context) -> Result<BooleanBuffer> {
        if self.join.condition.is_none() {
            return Ok(pack_bits(buckets, |bucket| bucket != NOT_FOUND));
        }
        let mut found = vec![false; batch.rows];
        for pairs in self.matches(batch, buckets, cx) {
            pairs?.probe.iter().for_each(|&row| found[row as usize] = true);
        }
        Ok(pack_bits(&found, |found| found))
    }

    fn mark(
        &self,
        membership: &Membership,
        batch: &Batch,
        keys: &[Vector],
        buckets: &[u32],
        cx: &Context,
    ) -> Result<BooleanArray> {
        let found = match membership {
            Membership::Any(test) => return self.any_partner(test, batch, buckets, cx),
            Membership::Exists | Membership::Key => self.has_partner(batch, buckets, cx)?,
        };
        let nulls = match membership {
            Membership::Key if self.table.key(0).nulls().is_some() => Some(NullBuffer::new(found.clone())),
            Membership::Key if self.table.rows.rows > 0 => keys[0].nulls(),
            _ => None,
        };
        Ok(BooleanArray::new(found, nulls))
    }

    fn any_partner(&self, test: &Expr, batch: &Batch, buckets: &[u32], cx: &Context) -> Result<BooleanArray> {
        let mut marks = vec![Some(false); batch.rows];
        for pairs in self.matches(batch, buckets, cx) {
            let pairs = pairs?;
            let results = test.evaluate(&self.side_by_side(batch, &pairs), cx)?.flatten();
            for (&row, result) in pairs.probe.iter().zip(results.as_boolean()) {
                if result != Some(false) && marks[row as usize] != Some(true) {
                    marks[row as usize] = result;
                }
            }
        }
        Ok(marks.into())
    }

    /// All columns of both sides, for conditions.
    fn side_by_side(&self, batch: &Batch, pairs: &Pairs) -> Batch {
        let mut joined = batch.select(&pairs.probe.clone().into());
        joined.columns.extend(self.table.rows.select(&pairs.table.clone().into()).columns);
        joined
    }

    fn output(&self, batch: &Batch, probe_rows: &Chosen, table_rows: &UInt32Array) -> Batch {
        let (output, width) = (&self.join.output, batch.columns.len());
        let wanted = batch.project(&output.iter().copied().filter(|&position| position < width).collect::<Vec<_>>());
        let mut of_probe =
            probe_rows.as_ref().map_or_else(|| wanted.clone(), |rows| wanted.select(rows)).columns.into_iter();
        let column =
            |&position: &usize| match position.checked_sub(width).map(|position| &self.table.rows.columns[position]) {
                Some(only_row) if self.table.rows.rows == 1 && table_rows.null_count() == 0 => {
                    Some(Vector::Constant { value: only_row.flatten(), len: table_rows.len() })
                }
                Some(column) => Some(column.select(table_rows)),
                None => of_probe.next(),
            };
        Batch::new(output.iter().filter_map(column).collect(), table_rows.len())
    }

    /// The output of a mark join, whose columns are the mark and those of `side`, which are numbered from `first`.
    fn marked(&self, side: &Batch, first: usize, mark: BooleanArray) -> Batch {
        let mark = Vector::flat(mark);
        let column = |&position: &usize| side.columns.get(position - first).unwrap_or(&mark).clone();
        Batch::new(self.join.output.iter().map(column).collect(), side.rows)
    }
}
