//! Finding, reading and decoding the pages of a flat column chunk. A page that no row needs costs only its header.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, UInt32Array};
use arrow_buffer::{Buffer, NullBuffer};
use firesteel_storage::Handle;
use firesteel_types::DataType;
use firesteel_vector::{gather, null_array};
use parquet::basic::{CompressionCodec, Encoding, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;

use crate::corrupt::{Corrupt, Decoded};
use crate::header::{PageHeader, PageKind, encoding};
use crate::kernels::{Codes, Simd, decompress_snappy, expand};
use crate::levels::{all_set, decode_bits};
use crate::plain::Leaf;

/// Enough for a header without long statistics.
const HEADER_BYTES: usize = 256;

thread_local! {
    /// A page is decoded as soon as it is read, so all of a thread's columns share one buffer, which stays in cache.
    static READ_BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// A page's values, one for each row.
pub(crate) enum Page {
    Codes { codes: Codes, nulls: Option<NullBuffer> },
    Values(ArrayRef),
}

/// A page that has been found but not read.
#[derive(Clone, Copy)]
pub(crate) struct PagePlace {
    header: PageHeader,
    body_start: u64,
}

impl PagePlace {
    pub(crate) fn rows(&self) -> usize {
        self.header.values
    }
}

pub(crate) struct Pages<'a> {
    file: &'a Handle,
    leaf: Leaf<'a>,
    codec: CompressionCodec,
    /// The chunk's bytes after the last page that was found.
    rest: Range<u64>,
    /// The header at the start of `rest`, if it came along with the page before it.
    next_header: Option<PageHeader>,
    dictionary_place: Option<PagePlace>,
    dictionary: Option<ArrayRef>,
}

impl<'a> Pages<'a> {
    /// `None` if the chunk has a codec or an encoding that is left to the `parquet` crate.
    pub(crate) fn new(
        file: &'a Handle,
        leaf: Leaf<'a>,
        chunk: &ColumnChunkMetaData,
        bytes: Range<u64>,
    ) -> Option<Self> {
        use {CompressionCodec::*, Encoding::*};
        let codec = chunk.compression_codec();
        // Writers list BIT_PACKED for the levels that a column does not have. Levels that it has are then also RLE.
        let has_rle_levels = leaf.descriptor.max_def_level() == 0 || chunk.encodings().any(|used| used == RLE);
        #[expect(deprecated, reason = "Spark's files list it")]
        let is_known = |used| {
            matches!(used, PLAIN | PLAIN_DICTIONARY | RLE | RLE_DICTIONARY) || used == BIT_PACKED && has_rle_levels
        };
        (matches!(codec, UNCOMPRESSED | SNAPPY | ZSTD) && chunk.encodings().all(is_known)).then_some(Self {
            file,
            leaf,
            codec,
            rest: bytes,
            next_header: None,
            dictionary_place: None,
            dictionary: None,
        })
    }

    /// Finds the next data page.
    pub(crate) fn next_place(&mut self) -> Decoded<PagePlace> {
        loop {
            let header = self.next_header.take().map_or_else(|| self.read_header(), Ok)?;
            let place = PagePlace { header, body_start: self.rest.start + header.size as u64 };
            self.rest.start = place.body_start + header.compressed_size as u64;
            if self.rest.start > self.rest.end {
                return Err(Corrupt::new("a page runs past the end of its column"));
            }
            match header.kind {
                PageKind::DataV1 { .. } | PageKind::DataV2 { .. } => return Ok(place),
                PageKind::Dictionary if self.dictionary_place.is_some() => {
                    return Err(Corrupt::new("there are two dictionaries"));
                }
                PageKind::Dictionary => self.dictionary_place = Some(place),
                PageKind::Other => {}
            }
        }
    }

    fn read_header(&self) -> Decoded<PageHeader> {
        let available = (self.rest.end - self.rest.start) as usize;
        if available == 0 {
            return Err(Corrupt::new("the pages hold fewer rows than the footer says"));
        }
        let mut size = HEADER_BYTES;
        loop {
            let header = read(self.file, self.rest.start, size.min(available), PageHeader::parse);
            if header.is_ok() || size >= available {
                return header;
            }
            size *= 16;
        }
    }

    /// The size of the dictionary, once a data page has been found.
    pub(crate) fn dictionary_len(&self) -> Option<usize> {
        self.dictionary_place.map(|place| place.header.values)
    }

    pub(crate) fn dictionary(&mut self) -> Decoded<&ArrayRef> {
        let dictionary = match (self.dictionary.take(), self.dictionary_place) {
            (Some(dictionary), _) => dictionary,
            (None, None) => return Err(Corrupt::new("the dictionary is missing")),
            (None, Some(PagePlace { header, body_start })) => {
                read(self.file, body_start, header.compressed_size, |body| {
                    let bytes = decompress(self.codec, body, header.uncompressed_size)?;
                    self.leaf.decode(Buffer::from_vec(bytes.into_owned()), header.values)
                })?
            }
        };
        Ok(self.dictionary.insert(dictionary))
    }

    pub(crate) fn load(&mut self, PagePlace { header, body_start }: PagePlace) -> Decoded<Page> {
        let is_last_found = body_start + header.compressed_size as u64 == self.rest.start;
        let ahead = if is_last_found { HEADER_BYTES.min((self.rest.end - self.rest.start) as usize) } else { 0 };
        read(self.file, body_start, header.compressed_size + ahead, |bytes| {
            let (body, following) = bytes.split_at(header.compressed_size);
            if ahead > 0 {
                self.next_header = PageHeader::parse(following).ok();
            }
            self.decode(&header, body)
        })
    }

    fn decode(&self, header: &PageHeader, body: &[u8]) -> Decoded<Page> {
        let has_levels = self.leaf.descriptor.max_def_level() > 0;
        let damaged = || Corrupt::new("a page's definition levels are damaged");
        let nulls_of = |levels: &[u8]| -> Decoded<_> {
            if !has_levels || all_set(levels, header.values) {
                return Ok(None);
            }
            let nulls = NullBuffer::new(decode_bits(levels, header.values).ok_or_else(damaged)?);
            Ok(Some(nulls).filter(|nulls| nulls.null_count() > 0))
        };
        if let PageKind::DataV2 { repetition_bytes, definition_bytes, is_compressed } = header.kind {
            let (levels, values) = body.split_at_checked(repetition_bytes + definition_bytes).ok_or_else(damaged)?;
            let codec = if is_compressed { self.codec } else { CompressionCodec::UNCOMPRESSED };
            let values =
                decompress(codec, values, header.uncompressed_size.checked_sub(levels.len()).ok_or_else(damaged)?)?;
            return self.decode_values(header, nulls_of(&levels[repetition_bytes..])?, values, 0);
        }
        let bytes = decompress(self.codec, body, header.uncompressed_size)?;
        if !has_levels {
            return self.decode_values(header, None, bytes, 0);
        }
        let is_rle = header.kind == PageKind::DataV1 { level_encoding: encoding::RLE };
        let levels = length_prefixed(&bytes).filter(|_| is_rle).ok_or_else(damaged)?;
        let (nulls, start) = (nulls_of(levels)?, 4 + levels.len());
        self.decode_values(header, nulls, bytes, start)
    }

    /// The values are those of `bytes` from `start` on.
    fn decode_values(
        &self,
        header: &PageHeader,
        nulls: Option<NullBuffer>,
        bytes: Cow<'_, [u8]>,
        start: usize,
    ) -> Decoded<Page> {
        let count = header.values - nulls.as_ref().map_or(0, NullBuffer::null_count);
        if count == 0 {
            return Ok(Page::Values(null_array(self.leaf.wanted, header.values)));
        }
        let values = match header.encoding {
            encoding::RLE_DICTIONARY | encoding::PLAIN_DICTIONARY => {
                let codes = Codes::decode(&bytes[start..], count, nulls.as_ref().map(NullBuffer::inner))
                    .filter(|codes| self.dictionary_len().is_some_and(|entries| codes.greatest() < entries))
                    .ok_or_else(|| Corrupt::new("a page's dictionary codes are damaged"))?;
                return Ok(Page::Codes { codes, nulls });
            }
            encoding::PLAIN => {
                let bytes = match bytes {
                    Cow::Borrowed(bytes) => Buffer::from(&bytes[start..]),
                    Cow::Owned(bytes) => Buffer::from_vec(bytes).slice(start),
                };
                self.leaf.decode(bytes, count)?
            }
            encoding::RLE
                if self.leaf.descriptor.physical_type() == Physical::BOOLEAN
                    && *self.leaf.wanted == DataType::Boolean =>
            {
                let bits = length_prefixed(&bytes[start..]).and_then(|runs| decode_bits(runs, count));
                Arc::new(BooleanArray::new(bits.ok_or_else(|| Corrupt::new("a page's booleans are damaged"))?, None))
            }
            other => {
                return Err(Corrupt::new(format_args!("a page has encoding {other}, which the footer does not list")));
            }
        };
        let Some(nulls) = nulls else { return Ok(Page::Values(values)) };
        let ranks = expand(Simd::best(), &(0..count as u32).collect::<Vec<_>>(), nulls.inner());
        Ok(Page::Values(gather(&values, &UInt32Array::new(ranks.into(), Some(nulls)))))
    }
}

fn read<T>(file: &Handle, start: u64, size: usize, consume: impl FnOnce(&[u8]) -> Decoded<T>) -> Decoded<T> {
    READ_BUFFER.with_borrow_mut(|buffer| {
        if buffer.len() < size {
            *buffer = vec![0; size + size / 4];
        }
        file.read_exact_at(&mut buffer[..size], start)?;
        consume(&buffer[..size])
    })
}

fn decompress(codec: CompressionCodec, body: &[u8], size: usize) -> Decoded<Cow<'_, [u8]>> {
    let bytes = match codec {
        _ if size == 0 => Some(Cow::Borrowed(&[][..])),
        CompressionCodec::SNAPPY => decompress_snappy(body, size),
        CompressionCodec::ZSTD => ZSTD.with_borrow_mut(|zstd| zstd.decompress(body, size)).ok().map(Cow::Owned),
        _ => Some(Cow::Borrowed(body)),
    };
    bytes.filter(|bytes| bytes.len() == size).ok_or_else(|| Corrupt::new("a page does not decompress"))
}

fn length_prefixed(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.get(..u32::from_le_bytes(*length) as usize)
}
