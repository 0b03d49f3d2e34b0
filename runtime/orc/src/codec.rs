//! Streams are compressed in chunks, each after three bytes that give its length and say whether it was left as it is.

use std::io::{self, Read, Write};

use firesteel_parquet::decompress_snappy;

use crate::damaged;
use crate::proto::Compression;

pub(crate) const BLOCK_SIZE: usize = 256 << 10;
/// A chunk's header cannot tell a greater length.
const MAX_BLOCK_SIZE: usize = 1 << 23;

pub(crate) fn decompress(codec: Compression, block_size: u64, stream: Vec<u8>) -> io::Result<Vec<u8>> {
    if codec == Compression::None {
        return Ok(stream);
    }
    let block_size = MAX_BLOCK_SIZE.min(block_size as usize);
    let (mut rest, mut out, mut zstd) = (&stream[..], Vec::with_capacity(stream.len() * 2), None);
    while let Some((&[a, b, c], after)) = rest.split_first_chunk() {
        let header = u32::from_le_bytes([a, b, c, 0]) as usize;
        let chunk;
        (chunk, rest) = after.split_at_checked(header >> 1).ok_or_else(|| damaged("a stream"))?;
        match codec {
            _ if header & 1 == 1 => out.extend_from_slice(chunk),
            Compression::Zlib => {
                _ = flate2::bufread::DeflateDecoder::new(chunk).take(block_size as u64).read_to_end(&mut out)?
            }
            Compression::Snappy => {
                let size = snap::raw::decompress_len(chunk)?;
                out.extend_from_slice(&decompress_snappy(chunk, size).ok_or_else(|| damaged("a stream"))?);
            }
            Compression::Lz4 => out.extend(lz4_flex::decompress(chunk, block_size).map_err(|_| damaged("a stream"))?),
            Compression::Zstd | Compression::None => {
                let start = out.len();
                out.reserve(block_size);
                let mut end = io::Cursor::new(&mut out);
                end.set_position(start as u64);
                zstd.get_or_insert_with(zstd::bulk::Decompressor::default).decompress_to_buffer(chunk, &mut end)?;
            }
        }
    }
    Ok(out)
}

pub(crate) fn compress(codec: Compression, stream: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    for chunk in stream.chunks(BLOCK_SIZE) {
        let compressed = match codec {
            Compression::None => {
                out.extend_from_slice(chunk);
                continue;
            }
            Compression::Zlib => {
                let mut deflate = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
                deflate.write_all(chunk).and_then(|()| deflate.finish())?
            }
            Compression::Snappy => snap::raw::Encoder::new().compress_vec(chunk)?,
            Compression::Lz4 => lz4_flex::compress(chunk),
            Compression::Zstd => zstd::bulk::compress(chunk, zstd::DEFAULT_COMPRESSION_LEVEL)?,
        };
        let is_original = compressed.len() >= chunk.len();
        let body = if is_original { chunk } else { &compressed };
        out.extend_from_slice(&(body.len() << 1 | usize::from(is_original)).to_le_bytes()[..3]);
        out.extend_from_slice(body);
    }
    Ok(())
}
