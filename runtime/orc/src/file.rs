//! An ORC file's footer, and reading its stripes.

use std::io;

use firesteel_scalars::Zone;
use firesteel_storage::Handle;
use firesteel_types::{DataType, Field, Settings};
use firesteel_vector::interchange::{export, import};
use firesteel_vector::{Batch, Vector, null_array};
use prost::Message;

use crate::codec::decompress;
use crate::damaged;
use crate::decode::Decoder;
use crate::proto::{
    ColumnEncoding, Compression, Footer, PROLEPTIC_GREGORIAN, PostScript, Stream, StreamKind, StripeFooter, Type,
};
use crate::types::{is_tree, sql_type};

const USUAL_FOOTER_BYTES: u64 = 256 << 10;

pub struct OrcFile {
    source: Source,
    footer: Footer,
}

struct Source {
    handle: Handle,
    size: u64,
    codec: Compression,
    block_size: u64,
}

impl Source {
    fn read(&self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        start.checked_add(length).filter(|&end| end <= self.size).ok_or_else(|| damaged("the footer"))?;
        let mut bytes = vec![0; length as usize];
        self.handle.read_exact_at(&mut bytes, start)?;
        decompress(self.codec, self.block_size, bytes)
    }
}

impl OrcFile {
    pub fn open(handle: Handle) -> io::Result<Self> {
        let size = handle.version().size;
        handle.expect([0..size.min(3), size.saturating_sub(USUAL_FOOTER_BYTES)..size].into_iter())?;
        let mut source = Source { size, handle, codec: Compression::None, block_size: 0 };
        if source.size < 4 || source.read(0, 3)? != b"ORC" {
            return Err(io::Error::other("it is not an ORC file"));
        }
        let before = |end: u64, length: u64| end.checked_sub(length).ok_or_else(|| damaged("the footer"));
        let length = source.read(source.size - 1, 1)?[0].into();
        let start = before(source.size - 1, length)?;
        let postscript = PostScript::decode(&source.read(start, length)?[..])?;
        let unsupported = |_| io::Error::new(io::ErrorKind::Unsupported, "ORC compressed with LZO or Brotli");
        (source.codec, source.block_size) =
            (postscript.compression.try_into().map_err(unsupported)?, postscript.compression_block_size);
        let footer =
            Footer::decode(&source.read(before(start, postscript.footer_length)?, postscript.footer_length)?[..])?;
        if !is_tree(&footer.types) || footer.types[0].field_names.len() != footer.types[0].subtypes.len() {
            return Err(damaged("the schema"));
        }
        Ok(Self { source, footer })
    }

    pub fn fields(&self) -> io::Result<Vec<Field>> {
        (0..self.root().subtypes.len())
            .map(|column| Ok(Field::new(&*self.root().field_names[column], self.column_type(column)?, true)))
            .collect()
    }

    pub fn rows(&self) -> u64 {
        self.footer.rows
    }

    pub fn stripes(&self) -> usize {
        self.footer.stripes.len()
    }

    fn root(&self) -> &Type {
        &self.footer.types[0]
    }

    fn column_type(&self, column: usize) -> io::Result<DataType> {
        let unsupported = || {
            io::Error::new(
                io::ErrorKind::Unsupported,
                format!("The ORC type of column `{}`", self.root().field_names[column]),
            )
        };
        sql_type(&self.footer.types, self.root().subtypes[column] as usize).ok_or_else(unsupported)
    }

    /// Opens a stripe for some of a table's `fields`. They match by name, unless Hive named the file's `_col0` and so on.
    pub fn stripe(&self, index: usize, fields: &[Field], columns: &[usize]) -> io::Result<Stripe> {
        let place = self.footer.stripes.get(index).ok_or_else(|| damaged("the footer"))?;
        let footer_start = place.offset.saturating_add(place.index_length).saturating_add(place.data_length);
        let footer = StripeFooter::decode(&self.source.read(footer_start, place.footer_length)?[..])?;
        let own_zone = Zone::of_session(&Settings::default()).map_err(io::Error::other)?;
        let writer_zone = Zone::find(&footer.writer_timezone).unwrap_or_else(|| own_zone.clone());
        let streams = Streams { file: self, start: place.offset, footer, writer_zone, own_zone };

        let names = &self.root().field_names;
        let is_positional = names.iter().all(|name| name.starts_with("_col"));
        let column = |&position: &usize| {
            let Field { name, data_type: wanted, .. } = &fields[position];
            let named = || {
                names
                    .iter()
                    .position(|own| *own == **name)
                    .or_else(|| names.iter().position(|own| own.eq_ignore_ascii_case(name)))
            };
            let Some(column) = (if is_positional { Some(position).filter(|&at| at < names.len()) } else { named() })
            else {
                return Ok(Column { source: None, wanted: wanted.clone() });
            };
            let stored = self.column_type(column)?;
            if import(&export(&null_array(&stored, 0), &stored), wanted).is_none() {
                return Err(io::Error::other(format!(
                    "column `{name}` is {}, which cannot be read as {}",
                    stored.sql(),
                    wanted.sql()
                )));
            }
            let nodes = self.root().subtypes[column]..self.root().subtypes.get(column + 1).copied().unwrap_or(u32::MAX);
            let own = streams.places().filter(|(stream, _)| nodes.contains(&stream.column));
            self.source.handle.expect(own.map(|(stream, start)| start..start.saturating_add(stream.length)))?;
            let decoder = Decoder::new(&streams, nodes.start as usize, &stored)?;
            Ok(Column { source: Some((decoder, stored)), wanted: wanted.clone() })
        };
        Ok(Stripe { columns: columns.iter().map(column).collect::<io::Result<_>>()?, rows_left: place.rows })
    }
}

/// What a stripe's decoders are made from.
pub(crate) struct Streams<'a> {
    file: &'a OrcFile,
    start: u64,
    footer: StripeFooter,
    pub writer_zone: Zone,
    /// The machine's, which is what Spark's JVM would have.
    pub own_zone: Zone,
}

impl Streams<'_> {
    pub(crate) fn node(&self, id: usize) -> &Type {
        &self.file.footer.types[id]
    }

    pub(crate) fn has_hybrid_calendar(&self) -> bool {
        self.file.footer.calendar != PROLEPTIC_GREGORIAN
    }

    pub(crate) fn encoding(&self, id: usize) -> io::Result<ColumnEncoding> {
        self.footer.columns.get(id).copied().ok_or_else(|| damaged("a stripe's footer"))
    }

    /// Each stream, and where it starts.
    fn places(&self) -> impl Iterator<Item = (&Stream, u64)> {
        let advance = |start: &mut u64, stream: &Stream| std::mem::replace(start, start.saturating_add(stream.length));
        self.footer.streams.iter().scan(self.start, move |start, stream| Some((stream, advance(start, stream))))
    }

    /// Empty if the stripe has no such stream.
    pub(crate) fn read(&self, id: usize, kind: StreamKind) -> io::Result<Vec<u8>> {
        let found = self.places().find(|(stream, _)| stream.column as usize == id && stream.kind == kind as i32);
        found.map_or(Ok(Vec::new()), |(stream, start)| self.file.source.read(start, stream.length))
    }
}

pub struct Stripe {
    columns: Vec<Column>,
    rows_left: u64,
}

struct Column {
    /// With the type that the file gives it. `None` if the file lacks the column.
    source: Option<(Decoder, DataType)>,
    wanted: DataType,
}

impl Stripe {
    /// `None` at the end.
    pub fn next_batch(&mut self, most: usize) -> io::Result<Option<Batch>> {
        let rows = self.rows_left.min(most as u64) as usize;
        self.rows_left -= rows as u64;
        let read = |Column { source, wanted }: &mut Column| {
            let Some((decoder, stored)) = source else { return Ok(Vector::nulls_of(wanted, rows)) };
            let values = decoder.next(rows, None).ok_or_else(|| damaged("a stream"))?;
            if stored == wanted {
                return Ok(values);
            }
            let misfit = || io::Error::other(format!("a value does not fit {}", wanted.sql()));
            import(&export(&values.flatten(), stored), wanted).map(Vector::Flat).ok_or_else(misfit)
        };
        (rows > 0)
            .then(|| Ok(Batch::new(self.columns.iter_mut().map(read).collect::<io::Result<_>>()?, rows)))
            .transpose()
    }
}
