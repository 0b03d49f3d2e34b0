//! What sessions share: the threads, the places on disk, and the way from a resolved query to rows.

use std::panic::{AssertUnwindSafe, catch_unwind};

use firesteel_diagnostic::{Error, Result};
use firesteel_exec::Runtime;
use firesteel_formats::Warnings;
use firesteel_jvm::Jvm;
use firesteel_logical::Query;
use firesteel_physical::Plan;
use firesteel_types::Settings;
use firesteel_vector::Batch;

use crate::places::Places;

pub(crate) struct Engine {
    pub runtime: Runtime,
    pub jvm: Jvm,
    pub places: Places,
    pub warnings: Warnings,
    pub optional_rules: bool,
    /// Whether checking and explaining may run a jar's code. It is no setting, since a script could change that.
    pub rehearses_java: bool,
}

impl Engine {
    /// `query` must have been rewritten.
    pub(crate) fn optimize(&self, query: &mut Query, settings: &Settings) -> Result<()> {
        firesteel_optimizer::optimize(
            query,
            &firesteel_optimizer::Options { optional_rules: self.optional_rules, settings },
        )
    }

    pub(crate) fn compile(&self, mut query: Query, settings: &Settings) -> Result<Plan> {
        firesteel_optimizer::rewrite(&mut query);
        self.optimize(&mut query, settings)?;
        firesteel_lower::lower(&query)
    }

    pub(crate) fn collect(&self, query: Query, settings: &Settings) -> Result<Vec<Batch>> {
        self.runtime.collect(&self.compile(query, settings)?)
    }
}

/// Turns a panic, which is a bug of ours, into an error, so that the session goes on.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Error::internal(message.unwrap_or("Firesteel failed."))
            .with_help("This is a bug in Firesteel. RUST_BACKTRACE=1 shows where."))
    })
}
