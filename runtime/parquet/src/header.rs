//! Page headers, which are Thrift structs in the compact protocol. The `parquet` crate keeps its parser private.

use crate::corrupt::{Corrupt, Decoded};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PageHeader {
    pub kind: PageKind,
    /// The bytes that the header itself takes.
    pub size: usize,
    pub compressed_size: usize,
    pub uncompressed_size: usize,
    /// Nulls included.
    pub values: usize,
    pub encoding: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PageKind {
    Dictionary,
    /// Levels and values are compressed together.
    DataV1 {
        level_encoding: usize,
    },
    /// The levels come first and are never compressed.
    DataV2 {
        repetition_bytes: usize,
        definition_bytes: usize,
        is_compressed: bool,
    },
    #[default]
    Other,
}

/// The numbers that the format gives its encodings.
pub(crate) mod encoding {
    pub const PLAIN: usize = 0;
    pub const PLAIN_DICTIONARY: usize = 2;
    pub const RLE: usize = 3;
    pub const RLE_DICTIONARY: usize = 8;
}

impl PageHeader {
    /// Fails too if `bytes` ends before the header does.
    pub(crate) fn parse(bytes: &[u8]) -> Decoded<Self> {
        let mut thrift = Thrift { rest: bytes, depth: 0 };
        let mut header = Self::default();
        thrift
            .fields(|thrift, id, kind| {
                match (id, kind) {
                    (2, I32) => header.uncompressed_size = thrift.count()?,
                    (3, I32) => header.compressed_size = thrift.count()?,
                    (5 | 7 | 8, STRUCT) => header.read_details(thrift, id)?,
                    _ => thrift.skip(kind)?,
                }
                Some(())
            })
            .ok_or_else(|| Corrupt::new("a page header is damaged"))?;
        header.size = bytes.len() - thrift.rest.len();
        Ok(header)
    }

    /// Reads the struct that is particular to one kind of page. It is field `outer_id` of the header.
    fn read_details(&mut self, thrift: &mut Thrift, outer_id: i64) -> Option<()> {
        let mut counts = [0; 7];
        let mut is_compressed = true;
        thrift.fields(|thrift, id, kind| {
            match (id, kind) {
                (1..=6, I32) => counts[id as usize] = thrift.count()?,
                (7, FALSE) => is_compressed = false,
                _ => thrift.skip(kind)?,
            }
            Some(())
        })?;
        self.values = counts[1];
        (self.kind, self.encoding) = match outer_id {
            5 => (PageKind::DataV1 { level_encoding: counts[3] }, counts[2]),
            7 => (PageKind::Dictionary, counts[2]),
            _ => (
                PageKind::DataV2 { definition_bytes: counts[5], repetition_bytes: counts[6], is_compressed },
                counts[4],
            ),
        };
        Some(())
    }
}

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const STRUCT: u8 = 12;

/// Headers nest three deep; anything far deeper is damage.
const MAX_DEPTH: usize = 16;

struct Thrift<'a> {
    rest: &'a [u8],
    depth: usize,
}

impl Thrift<'_> {
    /// Calls `field` with the id and type of each field of a struct. It must read or skip the value.
    fn fields(&mut self, mut field: impl FnMut(&mut Self, i64, u8) -> Option<()>) -> Option<()> {
        self.depth += 1;
        let mut id: i64 = 0;
        while self.depth <= MAX_DEPTH {
            let byte = *self.rest.split_off_first()?;
            if byte == 0 {
                self.depth -= 1;
                return Some(());
            }
            id = if byte >> 4 == 0 { self.signed()? } else { id.checked_add(i64::from(byte >> 4))? };
            field(self, id, byte & 0xf)?;
        }
        None
    }

    fn skip(&mut self, kind: u8) -> Option<()> {
        let size = match kind {
            TRUE | FALSE => 0,
            BYTE => 1,
            I16 | I32 | I64 => return self.signed().map(drop),
            DOUBLE => 8,
            BINARY => usize::try_from(varint(&mut self.rest)?).ok()?,
            STRUCT => return self.fields(|thrift, _, kind| thrift.skip(kind)),
            _ => return None,
        };
        self.rest.split_off(..size).map(drop)
    }

    fn signed(&mut self) -> Option<i64> {
        varint(&mut self.rest).map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    fn count(&mut self) -> Option<usize> {
        usize::try_from(i32::try_from(self.signed()?).ok()?).ok()
    }
}

/// Takes an unsigned LEB128 number off the front of `bytes`.
#[inline(always)]
pub(crate) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    let mut shift = 0;
    while shift < u64::BITS {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
    None
}
