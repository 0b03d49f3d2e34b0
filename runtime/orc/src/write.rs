//! Writing ORC files. They have no row indexes, and their strings no dictionaries.

use std::fs::File;
use std::io::{self, Write};

use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Field, Settings};
use firesteel_vector::{Batch, Vector, struct_array};
use prost::Message;

use crate::EPOCH;
use crate::codec::{BLOCK_SIZE, compress};
use crate::encode::Encoder;
use crate::proto::*;
use crate::types::describe;

/// A stripe is the unit of parallel reading, and is held in memory until it is complete.
const STRIPE_BYTES: usize = 32 << 20;
const MAGIC: &str = "ORC";
/// The first that gives timestamps and strings their present meaning.
const WRITER_VERSION: u32 = 6;

/// What the files of one write have in common.
pub struct OrcLayout {
    row: DataType,
    codec: Compression,
    /// The machine's, which is what Spark's JVM would have.
    zone: Zone,
}

impl OrcLayout {
    /// `codec` is a value of Spark's `compression` option.
    pub fn new(fields: &[Field], codec: &str) -> Result<Self> {
        let codec = match codec.to_lowercase().as_str() {
            "none" | "uncompressed" => Compression::None,
            "zlib" => Compression::Zlib,
            "snappy" => Compression::Snappy,
            "lz4" => Compression::Lz4,
            "zstd" => Compression::Zstd,
            _ => {
                let message = format!("ORC cannot be written with `{codec}`. Use zstd, snappy, zlib, lz4 or none.");
                return Err(Error::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message));
            }
        };
        Ok(Self { row: DataType::Struct(fields.into()), codec, zone: Zone::of_session(&Settings::default())? })
    }

    pub fn extension(&self) -> String {
        if self.codec == Compression::None { ".orc".into() } else { format!(".{:?}.orc", self.codec).to_lowercase() }
    }
}

pub struct OrcWriter<'a> {
    layout: &'a OrcLayout,
    file: File,
    root: Encoder,
    footer: Footer,
    rows_in_stripe: u64,
}

impl<'a> OrcWriter<'a> {
    pub fn new(mut file: File, layout: &'a OrcLayout) -> io::Result<Self> {
        file.write_all(MAGIC.as_bytes())?;
        let length = MAGIC.len() as u64;
        let mut footer = Footer {
            header_length: length,
            content_length: length,
            calendar: PROLEPTIC_GREGORIAN,
            ..Footer::default()
        };
        describe(&layout.row, &mut footer.types);
        Ok(Self { layout, file, root: Encoder::new(&layout.row), footer, rows_in_stripe: 0 })
    }

    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        let rows = struct_array(batch.columns.iter().map(Vector::flatten).collect(), batch.rows, None);
        self.root.append(&rows, self.layout.zone.to_instant(EPOCH).unwrap_or(EPOCH));
        self.rows_in_stripe += batch.rows as u64;
        if self.buffered_bytes() >= STRIPE_BYTES { self.end_stripe() } else { Ok(()) }
    }

    pub fn buffered_bytes(&self) -> usize {
        self.root.buffered_bytes()
    }

    fn end_stripe(&mut self) -> io::Result<()> {
        let mut nodes = Vec::new();
        self.root.walk(&mut |node| nodes.push(node.take_streams()));
        let (mut bytes, mut footer) =
            (Vec::new(), StripeFooter { writer_timezone: self.layout.zone.to_string(), ..Default::default() });
        for (column, (encoding, streams)) in (0..).zip(nodes) {
            footer.columns.push(ColumnEncoding { kind: encoding.into(), dictionary_size: 0 });
            for (kind, stream) in streams {
                let start = bytes.len();
                compress(self.layout.codec, &stream, &mut bytes)?;
                footer.streams.push(Stream { kind: kind.into(), column, length: (bytes.len() - start) as u64 });
            }
        }
        let (offset, data_length, rows) =
            (self.footer.content_length, bytes.len() as u64, std::mem::take(&mut self.rows_in_stripe));
        compress(self.layout.codec, &footer.encode_to_vec(), &mut bytes)?;
        let footer_length = bytes.len() as u64 - data_length;
        self.footer.stripes.push(StripeInformation { offset, index_length: 0, data_length, footer_length, rows });
        self.footer.content_length += bytes.len() as u64;
        self.footer.rows += rows;
        self.file.write_all(&bytes)
    }

    pub fn finish(mut self) -> io::Result<File> {
        if self.rows_in_stripe > 0 {
            self.end_stripe()?;
        }
        self.root.walk(&mut |node| self.footer.statistics.push(node.statistics));
        let mut tail = Vec::new();
        compress(self.layout.codec, &self.footer.encode_to_vec(), &mut tail)?;
        let postscript = PostScript {
            footer_length: tail.len() as u64,
            compression: self.layout.codec.into(),
            compression_block_size: BLOCK_SIZE as u64,
            version: vec![0, 12],
            writer_version: WRITER_VERSION,
            magic: MAGIC.into(),
        };
        tail.extend(postscript.encode_to_vec());
        tail.push(postscript.encoded_len() as u8);
        self.file.write_all(&tail).map(|()| self.file)
    }
}
