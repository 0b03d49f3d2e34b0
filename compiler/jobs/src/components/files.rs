//! Folders of files in the binary formats, and the stores that hold them.

use firesteel_catalog::Files;
use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::Node;
use firesteel_resolve::{Write, WriteMode};

use super::{PATH, STORAGE};
use crate::kind::{Form, Kind, Property, property};
use crate::schema::Column;
use crate::step::{Flow, Step};
use crate::{TextFile, TextMode, sql};

pub(super) const ENCODING: Property = property(
    "encoding",
    "ENCODING",
    Form::Value,
    "The text's encoding. The default is UTF-8, and in Talend's Standard jobs ISO-8859-15.",
);
pub(super) const MODE: Property = property(
    "mode",
    "FILE_ACTION",
    Form::Word,
    "`create` (the default), which refuses what exists; `overwrite`; or `append`.",
);
pub(super) const PARTITION_BY: Property =
    property("partition_by", "PARTITION_BY", Form::Words("KEY_ATTRIBUTE"), "The columns whose values name folders.")
        .when("DEFINE_PARTITIONS");

pub(super) const KINDS: &[Kind] = &[
    Kind::new(
        &["tFileInputParquet"],
        |step| read(step, "parquet"),
        "Reads Parquet. With a dynamic schema, or none, all other columns pass through, nested ones too.",
    )
    .source()
    .with(&[PATH, STORAGE]),
    Kind::new(&["tAvroInput", "tFileInputAvro"], |step| read(step, "avro"), "Reads Avro, likewise.")
        .source()
        .with(&[PATH, STORAGE]),
    Kind::new(&["tFileOutputParquet"], |step| write(step, "parquet"), "Writes a folder of Parquet files.").with(&[
        PATH,
        STORAGE,
        MODE,
        PARTITION_BY,
        property("compression", "COMPRESSION", Form::Word, "The codec."),
    ]),
    Kind::new(&["tAvroOutput", "tFileOutputAvro"], |step| write(step, "avro"), "Writes a folder of Avro files.").with(
        &[
            PATH,
            STORAGE,
            MODE,
            PARTITION_BY,
            property("compression", "COMPRESSION", Form::Word, "The codec.").when("COMPRESS"),
        ],
    ),
    Kind::new(
        &["tS3Configuration"],
        |_| Ok(()),
        "Puts paths under `s3a://bucket`. Keys come from the environment, never from the job.",
    )
    .source()
    .with(&[property("bucket", "BUCKET_NAME", Form::Value, "The bucket.")])
    .ignoring(&["USE_S3A", "INHERIT_CREDENTIALS", "SET_REGION", "USE_EMRFS_CONSISTENT_VIEW"]),
    Kind::new(&["tGSConfiguration"], |_| Ok(()), "Puts paths under `gs://bucket`, likewise.")
        .source()
        .with(&[property("bucket", "GS_BUCKET|BUCKET", Form::Value, "The bucket.")]),
    Kind::new(
        &["tAzureFSConfiguration"],
        |_| Ok(()),
        "Puts paths under `abfss://container@account.dfs.core.windows.net`, likewise.",
    )
    .source()
    .with(&[
        property("account", "DATALAKE_ACCOUNT_NAME|BLOB_ACCOUNT_NAME", Form::Value, "The storage account."),
        property("container", "DATALAKEGEN2_FILE_SYSTEM|CONTAINER", Form::Value, "The container."),
    ]),
    Kind::new(&["tHDFSConfiguration"], |_| Ok(()), "Puts paths under a name node, which `--mount` maps onto a folder.")
        .source()
        .with(&[property("name_node", "FS_DEFAULT_NAME", Form::Value, "Its address, such as `hdfs://cluster`.")])
        .ignoring(&["USE_DATANODE_HOSTNAME"]),
];

/// The location that paths under the configuration component `name` start with.
pub(crate) fn storage_root(step: &Step<'_, '_>, name: &Node) -> Result<String> {
    let found =
        step.visit.job.components.iter().find(|component| name.as_str().is_ok_and(|name| component.name == name));
    let configuration = found.ok_or_else(|| name.invalid("There is no component of this name."))?;
    let value = |key: &str| {
        Ok::<_, Error>(step.visit.value(configuration.settings.require(key)?)?.trim_end_matches('/').to_owned())
    };
    match configuration.settings.word("type")? {
        Some("tS3Configuration") => Ok(format!("s3a://{}", value("bucket")?)),
        Some("tGSConfiguration") => Ok(format!("gs://{}", value("bucket")?.trim_start_matches("gs://"))),
        Some("tAzureFSConfiguration") => {
            Ok(format!("abfss://{}@{}.dfs.core.windows.net", value("container")?, value("account")?))
        }
        Some("tHDFSConfiguration") => value("name_node"),
        _ => Err(name.invalid("This is not a storage configuration.")),
    }
}

/// The files at the component's `path`, with `columns` if they are given.
pub(super) fn read_files(
    step: &mut Step<'_, '_>,
    format: &str,
    columns: Option<&[Column]>,
    options: &[(&str, String)],
) -> Result<Flow> {
    let declared = |column: &Column| format!("{} {}", column.sql(), column.data_type.sql());
    let columns = columns.map_or_else(String::new, |columns| format!("({})", sql::list(columns.iter().map(declared))));
    let options: std::collections::BTreeMap<_, _> =
        options.iter().cloned().chain([("path", step.location("path")?)]).collect();
    let (view, options) = (
        sql::name(&format!("{} files", step.name())),
        sql::list(options.iter().map(|(key, value)| format!("{key} {}", sql::string(value)))),
    );
    step.command(&format!("CREATE OR REPLACE TEMPORARY VIEW {view} {columns} USING {format} OPTIONS ({options})"))?;
    step.view(&format!("SELECT * FROM {view}"))
}

/// A file that is there gives its own types, which are then converted. One that is not yet there can only be declared.
pub(super) fn read(step: &mut Step<'_, '_>, format: &str) -> Result<()> {
    let declared = step
        .schema
        .as_ref()
        .filter(|schema| !schema.is_dynamic && !step.visit.runs())
        .map(|schema| schema.columns.clone());
    let rows = read_files(step, format, declared.as_deref(), &[])?;
    if let Some(missing) = step
        .schema
        .iter()
        .flat_map(|schema| &schema.columns)
        .find(|column| crate::schema::find(&rows.columns, &column.name).is_none())
    {
        rows.column(&Node::text(&missing.name, step.settings.require("schema")?.span))?;
    }
    step.give_bound(rows)
}

pub(super) fn write(step: &mut Step<'_, '_>, format: &str) -> Result<()> {
    let rows = step.written_input()?;
    write_folder(step, format, rows, Vec::new())
}

fn mode(step: &Step<'_, '_>) -> Result<TextMode> {
    Ok(match step.settings.choice("mode", &["create", "overwrite", "append"])? {
        "create" => TextMode::Create,
        "overwrite" => TextMode::Replace,
        _ => TextMode::Append,
    })
}

/// One file, with the component's `mode` and `encoding`.
pub(super) fn text_file(step: &Step<'_, '_>) -> Result<TextFile> {
    Ok(TextFile { mode: mode(step)?, encoding: step.value_or("encoding", "UTF-8")?, ..TextFile::default() })
}

pub(super) fn write_folder(
    step: &mut Step<'_, '_>,
    format: &str,
    rows: Flow,
    mut options: Vec<(&str, String)>,
) -> Result<()> {
    let partition = rows.columns_named(step.settings.list_at("partition_by"))?;
    let stored = rows.columns.iter().map(Column::sql).filter(|name| !partition.contains(name));
    let query =
        step.query(&format!("SELECT {} FROM {}", sql::list(stored.chain(partition.iter().cloned())), rows.view))?;
    options.extend(step.settings.word("compression")?.map(|codec| ("compression", codec.to_lowercase())));
    let fields = query.fields();
    let files = Files {
        options: options.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect(),
        partition_columns: fields[fields.len() - partition.len()..].iter().map(|field| field.name.clone()).collect(),
        fields: Some(fields),
        ..Files::new(format, step.location("path")?)
    };
    let mode = match mode(step)? {
        TextMode::Create => WriteMode::Create,
        TextMode::Replace => WriteMode::Overwrite(Vec::new()),
        TextMode::Append => WriteMode::Append,
    };
    step.platform()
        .write(Write { target: step.name().into(), files, query, mode, file_count: None }, &step.visit.settings)
}
