//! The effects of statements on files: carried out when a script runs, and only noted when it is checked or explained.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use firesteel_catalog::Files;
use firesteel_diagnostic::{Error, Result};
use firesteel_formats::{FileSource, FileTable, FileWrite, Format, Funnel, Replace, WriteTarget};
use firesteel_logical::Query;
use firesteel_physical::Table;
use firesteel_resolve::{Host, PartitionValue, Write, WriteMode};
use firesteel_types::{Fields, Settings};
use firesteel_vector::Batch;

use crate::engine::Engine;

impl Engine {
    fn source(&self, files: &Files) -> Result<FileSource> {
        Ok(FileSource {
            format: Format::named(&files.format)?,
            paths: vec![self.places.local_path(&files.path)?],
            options: files.options.iter().collect(),
            fields: files.fields.clone(),
            partition_columns: Some(files.partition_columns.len()).filter(|&count| count > 0 && files.fields.is_some()),
            may_be_missing: files.may_be_missing,
        })
    }

    fn target(&self, files: &Files, settings: &Settings) -> Result<WriteTarget> {
        let source = FileSource { may_be_missing: true, ..self.source(files)? };
        let fields: Fields = source.fields.clone().ok_or_else(|| Error::internal("A write has no columns."))?;
        // Partitions that were found in the folder, rather than declared, are written as partitions too.
        let found = || {
            let table = FileTable::open(source.clone(), settings, &Default::default())
                .ok()
                .filter(|table| table.fields().len() == fields.len())?;
            let count = table.partition_columns().count();
            table
                .partition_columns()
                .eq(fields[fields.len() - count..].iter().map(|field| &*field.name))
                .then_some(count)
        };
        let partition_columns = source.partition_columns.or_else(found).unwrap_or(0);
        Ok(WriteTarget {
            format: source.format,
            folder: source.paths[0].clone(),
            options: source.options,
            fields,
            partition_columns,
        })
    }
}

impl Host for Engine {
    fn runs(&self) -> bool {
        true
    }

    fn claim(&self, files: &Files) -> Result<()> {
        require_empty(&self.places.local_path(&files.path)?)
    }

    fn open(&self, files: &Files, settings: &Settings) -> Result<Arc<dyn Table>> {
        Ok(Arc::new(FileTable::open(self.source(files)?, settings, &self.warnings)?))
    }

    fn collect(&self, query: Query, settings: &Settings) -> Result<Option<Vec<Batch>>> {
        self.collect(query, settings).map(Some)
    }

    fn write(&self, Write { files, query, mode, file_count, .. }: Write, settings: &Settings) -> Result<()> {
        let plan = self.compile(query, settings)?;
        let target = self.target(&files, settings)?;
        let replace = match mode {
            WriteMode::Create => require_empty(&target.folder).map(|()| Replace::Nothing)?,
            WriteMode::Append => Replace::Nothing,
            WriteMode::Overwrite(partition) => Replace::Matching(partition),
            WriteMode::OverwriteProduced => Replace::Written,
        };
        if !matches!(replace, Replace::Nothing) {
            self.places.check_expendable(&target.folder)?;
        }
        let write = FileWrite::new(target, settings)?;
        match file_count.map(|count| Funnel::new(&write, count)) {
            Some(funnel) => self.runtime.write(&plan, &funnel).and_then(|()| funnel.close())?,
            None => self.runtime.write(&plan, &write)?,
        }
        write.commit(&replace)
    }

    fn remove(&self, files: &Files, partition: &[PartitionValue]) -> Result<()> {
        let folder = self.places.local_path(&files.path)?;
        if !folder.exists() {
            return Ok(());
        }
        self.places.check_expendable(&folder)?;
        if partition.is_empty() {
            return fs::remove_dir_all(&folder).map_err(cannot_change(&folder));
        }
        let settings = Settings::default();
        FileWrite::new(self.target(files, &settings)?, &settings)?.commit(&Replace::Matching(partition.to_vec()))
    }

    fn rename(&self, files: &Files, new_path: &str) -> Result<()> {
        let (old, new) = (self.places.local_path(&files.path)?, self.places.local_path(new_path)?);
        require_empty(&new)?;
        if !old.exists() {
            return Ok(());
        }
        self.places.check_expendable(&old)?;
        fs::create_dir_all(&new).and_then(|()| fs::rename(&old, &new)).map_err(cannot_change(&old))
    }
}

fn require_empty(folder: &Path) -> Result<()> {
    let is_staging = |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"_firesteel_staging");
    match fs::read_dir(folder).map(|entries| entries.flatten().all(is_staging)) {
        Ok(true) => Ok(()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        _ => Err(Error::new(
            "LOCATION_ALREADY_EXISTS",
            format!("The new table's folder {} already holds files.", folder.display()),
        )
        .with_help("Choose another name or location, or remove the folder.")),
    }
}

fn cannot_change(folder: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new("TASK_WRITE_FAILED", format!("Cannot change {}: {cause}.", folder.display()))
}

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

    pub(crate) fn into_queries(self) -> Vec<Planned> {
        self.queries.into_inner()
    }
}

impl Host for Rehearsal<'_> {
    fn runs(&self) -> bool {
        false
    }

    fn claim(&self, _: &Files) -> Result<()> {
        Ok(())
    }

    /// Files whose columns are declared need not be there: an earlier job may be what writes them.
    fn open(&self, files: &Files, settings: &Settings) -> Result<Arc<dyn Table>> {
        let is_declared = files.fields.is_some();
        let is_remote = is_declared && self.engine.places.local_path(&files.path).is_err();
        let source = self
            .engine
            .source(&Files { path: if is_remote { ".".into() } else { files.path.clone() }, ..files.clone() })?;
        let paths = if is_remote { Vec::new() } else { source.paths };
        let source = FileSource { paths, may_be_missing: source.may_be_missing || is_declared, ..source };
        Ok(Arc::new(FileTable::open(source, settings, &self.engine.warnings)?))
    }

    fn collect(&self, query: Query, _: &Settings) -> Result<Option<Vec<Batch>>> {
        self.queries.borrow_mut().push(Planned { purpose: Some("Keep in memory".into()), query });
        Ok(None)
    }

    fn write(&self, Write { target, files, query, mode, .. }: Write, _: &Settings) -> Result<()> {
        let fields = query.fields();
        Format::named(&files.format)?.check(&fields[..fields.len().saturating_sub(files.partition_columns.len())])?;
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
