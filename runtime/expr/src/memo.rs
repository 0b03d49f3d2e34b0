//! A call's results for the entries of a dictionary that many batches share.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ArrayRef;
use firesteel_vector::Vector;

use crate::Expr;

/// The latest dictionary of each call. It must not outlive the expressions, which it knows by their addresses.
#[derive(Debug, Default)]
pub struct Memo(Mutex<Vec<Entry>>);

#[derive(Debug)]
struct Entry {
    call: usize,
    /// The dictionaries and constants among its arguments.
    arrays: Vec<ArrayRef>,
    rows_seen: usize,
    /// `Some(None)` if they could not be computed.
    results: Option<Option<Vector>>,
}

impl Memo {
    /// The results for all `entries`. They are computed once earlier batches have shown that it will pay.
    pub(crate) fn results(
        &self,
        call: &Expr,
        args: &[Vector],
        entries: usize,
        compute: impl FnOnce() -> Option<Vector>,
    ) -> Option<Vector> {
        let call = std::ptr::from_ref(call).addr();
        let arrays = args.iter().filter_map(|arg| match arg {
            Vector::Dictionary { values: array, .. } | Vector::Constant { value: array, .. } => Some(array),
            _ => None,
        });
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = known.iter().position(|entry| entry.call == call).map(|position| known.swap_remove(position));
        // Computing may evaluate other calls.
        drop(known);
        let mut entry = latest
            .filter(|entry| arrays.clone().zip(&entry.arrays).filter(|(a, b)| Arc::ptr_eq(a, b)).count() == args.len())
            .unwrap_or_else(|| Entry { call, arrays: arrays.cloned().collect(), rows_seen: 0, results: None });
        if entry.results.is_none() && entry.rows_seen > entries / 4 {
            entry.results = Some(compute());
        }
        entry.rows_seen += args.first().map_or(0, Vector::len);
        let results = entry.results.clone().flatten();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        results
    }
}
