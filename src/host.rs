//! The effects of statements on files.

use std::cell::RefCell;
use std::io;

use std::sync::Arc;

use firesteel_catalog::Files;
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{JavaCall, JavaFunction};
use firesteel_formats::{
    FileSource, FileTable, FileWrite, Format, Funnel, Replace, WriteTarget, empty_remote, format_of_serde, holds_data,
};
use firesteel_functions::literal_sql;
use firesteel_logical::Query;
use firesteel_physical::Table;
use firesteel_resolve::{Host, PartitionValue, Write, WriteMode};
use firesteel_storage::Place;
use firesteel_types::{Fields, Settings};
use firesteel_vector::Batch;
use firesteel_warehouse::Transaction;

use crate::engine::Engine;

impl Engine {
    pub(crate) fn bind_java(&self, call: &JavaCall<'_>, settings: &Settings) -> Result<JavaFunction> {
        let jars = settings.get("spark.jars").unwrap_or_default().split_terminator(',');
        let jars = jars.map(|jar| self.places.local_path(jar)).collect::<Result<Vec<_>>>()?;
        let describe = |value: &_, data_type: &_| literal_sql(value, data_type, &Settings::default());
        self.jvm.bind(call, &jars, describe)
    }

    pub(crate) fn source(&self, files: &Files) -> Result<FileSource> {
        let options = files.options.iter().collect();
        let (format, options) = match files.options.contains_key(Files::IS_HIVE) {
            true => format_of_serde(&files.format, &options)?,
            false => (Format::named(&files.format)?, options),
        };
        Ok(FileSource {
            format,
            paths: vec![self.places.place(&files.path)?],
            options,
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

/// The host of one statement that runs.
pub(crate) struct Running<'a> {
    pub engine: &'a Engine,
    pub transaction: RefCell<Transaction>,
}

impl Host for Running<'_> {
    fn runs(&self) -> bool {
        true
    }

    fn bind_java(&self, call: &JavaCall<'_>, settings: &Settings) -> Result<Option<JavaFunction>> {
        self.engine.bind_java(call, settings).map(Some)
    }

    fn claim(&self, files: &Files) -> Result<()> {
        check_format(&self.engine.source(files)?)?;
        require_empty(&self.engine.places.place(&files.path)?)
    }

    fn open(&self, files: &Files, settings: &Settings) -> Result<Arc<dyn Table>> {
        Ok(Arc::new(FileTable::open(self.engine.source(files)?, settings, &self.engine.warnings)?))
    }

    fn collect(&self, query: Query, settings: &Settings) -> Result<Option<Vec<Batch>>> {
        self.engine.collect(query, settings).map(Some)
    }

    fn write(&self, Write { files, query, mode, file_count, .. }: Write, settings: &Settings) -> Result<()> {
        let plan = self.engine.compile(query, settings)?;
        let target = self.engine.target(&files, settings)?;
        let is_new_table = mode == WriteMode::Create;
        let replace = match mode {
            WriteMode::Create => require_empty(&target.folder).map(|()| Replace::Nothing)?,
            WriteMode::Append => Replace::Nothing,
            WriteMode::Overwrite(partition) => Replace::Matching(partition),
            WriteMode::OverwriteProduced => Replace::Written,
        };
        if !matches!(replace, Replace::Nothing) {
            self.engine.places.check_expendable(&target.folder)?;
        }
        let folder = target.folder.clone();
        let write = FileWrite::new(target, settings)?;
        match file_count.map(|count| Funnel::new(&write, count)) {
            Some(funnel) => self.engine.runtime.write(&plan, &funnel).and_then(|()| funnel.close())?,
            None => self.engine.runtime.write(&plan, &write)?,
        }
        if let Some(path) = folder.local().filter(|_| is_new_table) {
            self.transaction.borrow_mut().will_fill(path, write.id()).map_err(cannot_change(&folder))?;
        }
        write.commit(&replace)
    }

    fn remove(&self, files: &Files, partition: &[PartitionValue]) -> Result<()> {
        let folder = self.engine.places.place(&files.path)?;
        if folder.kind().map_err(cannot_change(&folder))?.is_none() {
            return Ok(());
        }
        self.engine.places.check_expendable(&folder)?;
        if partition.is_empty() {
            let removed =
                folder.local().map_or_else(|| empty_remote(&folder), |path| self.transaction.borrow_mut().remove(path));
            return removed.map_err(cannot_change(&folder));
        }
        let settings = Settings::default();
        FileWrite::new(self.engine.target(files, &settings)?, &settings)?.commit(&Replace::Matching(partition.to_vec()))
    }

    fn rename(&self, files: &Files, new_path: &str) -> Result<()> {
        let (old, new) = (self.engine.places.local_path(&files.path)?, self.engine.places.local_path(new_path)?);
        require_empty(&new.clone().into())?;
        if !old.exists() {
            return Ok(());
        }
        let place = Place::from(old);
        self.engine.places.check_expendable(&place)?;
        self.transaction.borrow_mut().rename(place.name(), &new).map_err(cannot_change(&place))
    }
}

/// Refuses a table whose format cannot hold its columns.
pub(crate) fn check_format(source: &FileSource) -> Result<()> {
    let fields = source.fields.as_deref().unwrap_or_default();
    source.format.check(&fields[..fields.len() - source.partition_columns.unwrap_or(0)])
}

fn require_empty(folder: &Place) -> Result<()> {
    if !holds_data(folder).map_err(cannot_change(folder))? {
        return Ok(());
    }
    Err(Error::new("LOCATION_ALREADY_EXISTS", format!("The new table's folder {folder} already holds files."))
        .with_help("Choose another name or location, or remove the folder."))
}

fn cannot_change(folder: &Place) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new("TASK_WRITE_FAILED", format!("Cannot change {folder}: {cause}."))
}
