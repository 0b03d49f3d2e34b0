//! Going through a statement without carrying it out, to check or explain it.

use std::cell::RefCell;
use std::sync::Arc;

use firesteel_catalog::Files;
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{JavaCall, JavaFunction};
use firesteel_formats::{FileSource, FileTable};
use firesteel_logical::Query;
use firesteel_physical::Table;
use firesteel_resolve::{Host, PartitionValue, Write, WriteMode};
use firesteel_types::Settings;
use firesteel_vector::Batch;

use crate::engine::Engine;
use crate::host::check_format;

/// A host that reads no rows and changes no file.
pub(crate) struct Rehearsal<'a> {
    engine: &'a Engine,
    queries: RefCell<Vec<Planned>>,
}

/// A query that a statement would run.
pub(crate) struct Planned {
    /// What becomes of its rows, unless they are the statement's result.
    pub purpose: Option<String>,
    pub query: Query,
}

impl<'a> Rehearsal<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Self {
        Self { engine, queries: RefCell::default() }
    }

    /// Files whose columns are declared need not be there: an earlier job may write them, or they may be far away.
    fn source(&self, files: &Files) -> Result<FileSource> {
        let is_declared = files.fields.is_some();
        if is_declared && self.engine.places.local_path(&files.path).is_err() {
            return Ok(FileSource {
                paths: Vec::new(),
                ..self.engine.source(&Files { path: ".".into(), ..files.clone() })?
            });
        }
        if self.engine.places.cloud_url(&files.path).is_some() {
            let message = format!("Only `run` contacts {}, so its columns are not known.", files.path);
            return Err(
                Error::new("UNABLE_TO_INFER_SCHEMA", message).with_help("Declare them, or --mount a local copy.")
            );
        }
        Ok(FileSource { may_be_missing: files.may_be_missing || is_declared, ..self.engine.source(files)? })
    }

    pub(crate) fn into_queries(self) -> Vec<Planned> {
        self.queries.into_inner()
    }
}

impl Host for Rehearsal<'_> {
    fn runs(&self) -> bool {
        false
    }

    fn bind_java(&self, call: &JavaCall<'_>, settings: &Settings) -> Result<Option<JavaFunction>> {
        if self.engine.rehearses_java {
            return self.engine.bind_java(call, settings).map(Some);
        }
        if call.declared.is_none() {
            let class = call.class;
            self.engine.warnings.add(format!(
                "{class} is not loaded here, so its type is unknown. RETURNS declares it, and --load-jars finds it."
            ));
        }
        Ok(None)
    }

    fn claim(&self, files: &Files) -> Result<()> {
        check_format(&self.source(files)?)
    }

    fn open(&self, files: &Files, settings: &Settings) -> Result<Arc<dyn Table>> {
        let source = self.source(files)?;
        Ok(Arc::new(FileTable::open(source, settings, &self.engine.warnings)?))
    }

    fn collect(&self, query: Query, _: &Settings) -> Result<Option<Vec<Batch>>> {
        self.queries.borrow_mut().push(Planned { purpose: Some("Keep in memory".into()), query });
        Ok(None)
    }

    fn write(&self, Write { target, files, query, mode, .. }: Write, _: &Settings) -> Result<()> {
        check_format(&self.source(&files)?)?;
        let purpose = match mode {
            WriteMode::Create => format!("Create {target}"),
            WriteMode::Append => format!("Append to {target}"),
            WriteMode::OverwriteProduced => format!("Overwrite the produced partitions of {target}"),
            WriteMode::Overwrite(partition) => {
                let values =
                    partition.iter().map(|(column, value)| format!(" {column}={}", value.as_deref().unwrap_or("NULL")));
                format!("Overwrite {target}{}", values.collect::<String>())
            }
        };
        self.queries
            .borrow_mut()
            .push(Planned { purpose: Some(format!("{purpose} [{} {}]", files.format, files.path)), query });
        Ok(())
    }

    fn remove(&self, _: &Files, _: &[PartitionValue]) -> Result<()> {
        Ok(())
    }

    fn rename(&self, _: &Files, _: &str) -> Result<()> {
        Ok(())
    }
}
