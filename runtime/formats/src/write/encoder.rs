//! Turning batches into the bytes of one file.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_avro::writer::AvroWriter;
use firesteel_diagnostic::{Error, Result};
use firesteel_orc::{OrcLayout, OrcWriter};
use firesteel_parquet::{ParquetLayout, ParquetWriter};
use firesteel_text::hive::Delimited;
use firesteel_text::{Options, csv, json};
use firesteel_types::{Fields, Settings};
use firesteel_vector::{Batch, Vector};
use flate2::write::GzEncoder;

use crate::Format;
use crate::avro::AvroLayout;

/// What the files of one write have in common.
pub(super) enum Layout {
    Parquet(Arc<ParquetLayout>),
    Orc(OrcLayout),
    Avro(Box<AvroLayout>),
    Text(Box<TextLayout>),
}

pub(super) struct TextLayout {
    fields: Fields,
    records: Records,
    header: Vec<u8>,
    line_end: Vec<u8>,
    codec: Codec,
}

enum Records {
    Csv(Box<csv::Writer>),
    Json(Box<json::Writer>),
    Hive(Box<Delimited>),
    Lines,
}

#[derive(Clone, Copy)]
enum Codec {
    None,
    Gzip,
    Zstd,
}

impl Layout {
    pub(super) fn new(format: Format, fields: Fields, options: &Options, settings: &Settings) -> Result<Self> {
        format.check(&fields)?;
        let codec = options.get("compression").or(options.get("codec"));
        let records = match format {
            Format::Parquet => {
                let codec = codec
                    .or(options.get("parquet.compression"))
                    .or(settings.get("spark.sql.parquet.compression.codec"));
                return Ok(Self::Parquet(Arc::new(ParquetLayout::new(&fields, codec.unwrap_or("snappy"))?)));
            }
            Format::Orc => {
                let codec = codec.or(options.get("orc.compress")).or(settings.get("spark.sql.orc.compression.codec"));
                return Ok(Self::Orc(OrcLayout::new(&fields, codec.unwrap_or("zstd"))?));
            }
            Format::Avro => {
                let codec = codec.or(settings.get("spark.sql.avro.compression.codec"));
                return Ok(Self::Avro(Box::new(AvroLayout::new(
                    fields,
                    codec.unwrap_or("snappy"),
                    options.flag("firesteel.milliseconds", false)?,
                )?)));
            }
            Format::Csv => Records::Csv(Box::new(csv::Writer::new(options, settings)?)),
            Format::Json => Records::Json(Box::new(json::Writer::new(options, settings)?)),
            Format::HiveText => Records::Hive(Box::new(Delimited::new(options, settings)?)),
            Format::Text => Records::Lines,
        };
        options.refuse_unless_default(&[("encoding", "UTF-8"), ("charset", "UTF-8")])?;
        let codec = match codec.map(str::to_lowercase).as_deref() {
            None | Some("none" | "uncompressed") => Codec::None,
            Some("gzip" | "org.apache.hadoop.io.compress.gzipcodec") => Codec::Gzip,
            Some("zstd") => Codec::Zstd,
            Some(other) => return Err(Error::not_implemented(format_args!("Writing text with the codec `{other}`"))),
        };
        let (mut header, line_end) = (Vec::new(), options.get("lineSep").unwrap_or("\n").as_bytes().to_vec());
        if let Records::Csv(writer) = &records
            && options.flag("header", false)?
        {
            writer.write_header(&mut header, &fields);
            header.extend(&line_end);
        }
        // The table's readers pass over these lines, so they must not be rows.
        let skipped = options.count("skip.header.line.count")?.or(options.count("skipRows")?);
        header.splice(..0, [b"-", &line_end[..]].concat().repeat(skipped.unwrap_or(0).min(1000)));
        Ok(Self::Text(Box::new(TextLayout { fields, records, header, line_end, codec })))
    }

    pub(super) fn extension(&self) -> String {
        let text = match self {
            Self::Parquet(layout) => return layout.extension().to_owned(),
            Self::Orc(layout) => return layout.extension(),
            Self::Avro(_) => return ".avro".to_owned(),
            Self::Text(text) => text,
        };
        let kind = match text.records {
            Records::Csv(_) => ".csv",
            Records::Json(_) => ".json",
            Records::Hive(_) => "",
            Records::Lines => ".txt",
        };
        let codec = match text.codec {
            Codec::None => "",
            Codec::Gzip => ".gz",
            Codec::Zstd => ".zst",
        };
        format!("{kind}{codec}")
    }

    pub(super) fn start(&self, file: File) -> io::Result<Encoder<'_>> {
        let layout = match self {
            Self::Parquet(layout) => return Ok(Encoder::Parquet(Box::new(ParquetWriter::new(file, layout.clone())?))),
            Self::Orc(layout) => return Ok(Encoder::Orc(Box::new(OrcWriter::new(file, layout)?))),
            Self::Avro(layout) => return Ok(Encoder::Avro(layout, Box::new(layout.start(file)?))),
            Self::Text(layout) => layout,
        };
        let mut stream: Box<dyn Stream> = match layout.codec {
            Codec::None => Box::new(file),
            Codec::Gzip => Box::new(GzEncoder::new(file, flate2::Compression::default())),
            Codec::Zstd => Box::new(zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        };
        stream.write_all(&layout.header)?;
        Ok(Encoder::Text(layout, stream))
    }
}

pub(super) enum Encoder<'a> {
    Parquet(Box<ParquetWriter>),
    Orc(Box<OrcWriter<'a>>),
    Avro(&'a AvroLayout, Box<AvroWriter<io::BufWriter<File>>>),
    Text(&'a TextLayout, Box<dyn Stream>),
}

impl Encoder<'_> {
    pub(super) fn write(&mut self, batch: &Batch) -> io::Result<()> {
        match self {
            Self::Parquet(writer) => writer.write(batch),
            Self::Orc(writer) => writer.write(batch),
            Self::Avro(layout, writer) => writer.write(&layout.records(batch)?).map_err(io::Error::other),
            Self::Text(layout, stream) => stream.write_all(&layout.encode(batch)),
        }
    }

    pub(super) fn buffered_bytes(&self) -> usize {
        match self {
            Self::Parquet(writer) => writer.buffered_bytes(),
            Self::Orc(writer) => writer.buffered_bytes(),
            Self::Avro(..) | Self::Text(..) => 0,
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self {
            Self::Parquet(writer) => writer.finish()?,
            Self::Orc(writer) => writer.finish()?,
            Self::Avro(_, writer) => writer.into_inner().into_inner()?,
            Self::Text(_, stream) => stream.into_file()?,
        };
        Ok(())
    }
}

impl TextLayout {
    fn encode(&self, batch: &Batch) -> Vec<u8> {
        let columns: Vec<ArrayRef> = batch.columns.iter().map(Vector::flatten).collect();
        let mut text = Vec::with_capacity(batch.rows * columns.len() * 12);
        for row in 0..batch.rows {
            match &self.records {
                Records::Csv(writer) => writer.write_row(&mut text, &columns, &self.fields, row),
                Records::Json(writer) => writer.write_object(&mut text, &columns, &self.fields, row),
                Records::Hive(writer) => writer.write_row(&mut text, &columns, &self.fields, row),
                Records::Lines if columns[0].is_null(row) => {}
                Records::Lines => text.extend_from_slice(columns[0].as_string_view().value(row).as_bytes()),
            }
            text.extend_from_slice(&self.line_end);
        }
        text
    }
}

pub(super) trait Stream: Write + Send {
    fn into_file(self: Box<Self>) -> io::Result<File>;
}

impl Stream for File {
    fn into_file(self: Box<Self>) -> io::Result<File> {
        Ok(*self)
    }
}

impl Stream for GzEncoder<File> {
    fn into_file(self: Box<Self>) -> io::Result<File> {
        self.finish()
    }
}

impl Stream for zstd::Encoder<'static, File> {
    fn into_file(self: Box<Self>) -> io::Result<File> {
        self.finish()
    }
}
