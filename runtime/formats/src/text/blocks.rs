//! A text file as blocks of whole lines, in UTF-8.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use firesteel_diagnostic::Result;
use firesteel_text::Options;

use crate::cannot_read;
use crate::listing::DataFile;

/// One thread's share of a large file.
const SPLIT_BYTES: u64 = 4 << 20;
/// Small enough that a block is still in cache when its columns are converted.
const BLOCK_BYTES: usize = 512 << 10;
const MAX_RECORD_BYTES: usize = 1 << 30;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How records lie in a file.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    /// Either byte ends a line.
    pub line_ends: [u8; 2],
    /// Each line stands alone, so that reading can start at any.
    pub is_splittable: bool,
}

pub(super) struct Input {
    framing: Framing,
    /// `None` for UTF-8.
    encoding: Option<&'static Encoding>,
}

/// The lines of a file that start within a range of its bytes.
pub(super) struct Split {
    pub file: usize,
    pub bytes: Range<u64>,
}

pub(crate) struct Block<'a> {
    pub text: &'a [u8],
    pub is_first: bool,
    pub is_last: bool,
    /// Where `text` starts in the file's decoded text.
    offset: u64,
    input: &'a Input,
    pub file: &'a DataFile,
}

impl Input {
    pub(super) fn new(options: &Options, framing: Framing) -> Result<Self> {
        let key = if options.get("encoding").is_some() { "encoding" } else { "charset" };
        let named = |name: &str| {
            Encoding::for_label(name.as_bytes()).ok_or_else(|| options.invalid(key, "the name of a character set"))
        };
        Ok(Self { framing, encoding: options.get(key).map(named).transpose()?.filter(|&encoding| encoding != UTF_8) })
    }

    pub(super) fn splits(&self, files: &[DataFile]) -> Vec<Split> {
        let mut splits = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let is_divided =
                self.framing.is_splittable && self.encoding.is_none() && codec(file.place.name()).is_none();
            let count = if is_divided { file.version.size.div_ceil(SPLIT_BYTES) } else { 1 };
            let end = |part: u64| if part + 1 == count { u64::MAX } else { (part + 1) * SPLIT_BYTES };
            splits.extend((0..count).map(|part| Split { file: index, bytes: part * SPLIT_BYTES..end(part) }));
        }
        splits
    }

    fn open(&self, file: &DataFile, start: u64) -> io::Result<Box<dyn Read>> {
        let (path, file) = (file.place.name(), file.open()?.reader(start));
        let bytes: Box<dyn Read> = match codec(path) {
            None => Box::new(file),
            Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some("deflate") => Box::new(flate2::read::ZlibDecoder::new(file)),
            Some("zst" | "zstd") => Box::new(zstd::Decoder::new(file)?),
            Some(other) => return Err(io::Error::new(io::ErrorKind::Unsupported, format!("Reading .{other} files"))),
        };
        Ok(match self.encoding {
            None => bytes,
            encoding => Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes)),
        })
    }

    /// `consume` returns how much of a block it is done with, or `None` to stop. The rest begins the next block.
    pub(super) fn read(
        &self,
        file: &DataFile,
        split: &Split,
        consume: &mut dyn FnMut(&Block<'_>) -> Result<Option<usize>>,
    ) -> Result<()> {
        let (failed, [end_a, end_b]) = (cannot_read(&file.place), self.framing.line_ends);
        // The byte before the split tells whether a line starts exactly with it.
        let mut offset = split.bytes.start.saturating_sub(1);
        let mut source = self.open(file, offset).map_err(&failed)?;
        let (mut buffer, mut is_first, mut is_within_line) =
            (Vec::new(), split.bytes.start == 0, split.bytes.start > 0);
        loop {
            let wanted = BLOCK_BYTES.max(buffer.len());
            buffer.reserve(wanted.min(file.version.size as usize + 1));
            let at_end = source.by_ref().take(wanted as u64).read_to_end(&mut buffer).map_err(&failed)? < wanted;
            let mut start = 0;
            if is_within_line {
                let line_end = memchr::memchr2(end_a, end_b, &buffer);
                is_within_line = line_end.is_none();
                start = line_end.map_or(buffer.len(), |end| end + 1);
                if offset + start as u64 >= split.bytes.end {
                    return Ok(());
                }
            } else if offset == 0 {
                start = skip_byte_order_mark(&buffer, file)?;
            }
            let last_own_byte = usize::try_from((split.bytes.end - 1).saturating_sub(offset)).unwrap_or(usize::MAX);
            let own_end = buffer.get(last_own_byte..).and_then(|beyond| memchr::memchr2(end_a, end_b, beyond));
            let end = match own_end {
                Some(found) => last_own_byte + found + 1,
                None if at_end => buffer.len(),
                None => memchr::memrchr2(end_a, end_b, &buffer).map_or(0, |end| end + 1).max(start),
            };
            let is_last = at_end || own_end.is_some();
            let block = Block {
                text: &buffer[start..end],
                is_first,
                is_last,
                offset: offset + start as u64,
                input: self,
                file,
            };
            let Some(consumed) = consume(&block)?.filter(|_| !is_last) else { return Ok(()) };
            is_first &= consumed == 0;
            buffer.drain(..start + consumed);
            offset += (start + consumed) as u64;
            if buffer.len() >= MAX_RECORD_BYTES {
                return Err(failed(io::Error::other("a record is longer than 1 GiB")));
            }
        }
    }
}

fn codec(path: &Path) -> Option<&str> {
    path.extension()?
        .to_str()
        .filter(|extension| ["gz", "deflate", "zst", "zstd", "bz2", "lz4", "snappy", "xz", "zip"].contains(extension))
}

fn skip_byte_order_mark(text: &[u8], file: &DataFile) -> Result<usize> {
    match Encoding::for_bom(text) {
        None => Ok(0),
        Some((_, length)) if text.starts_with(BYTE_ORDER_MARK) => Ok(length),
        Some(_) => Err(cannot_read(&file.place)(io::Error::other("it is UTF-16 text, not UTF-8"))
            .with_help("Add the option encoding 'UTF-16'.")),
    }
}

impl Block<'_> {
    /// The lines, without their ends. A carriage return and a line feed together are one end.
    pub(super) fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let ([end_a, end_b], mut rest) = (self.input.framing.line_ends, self.text);
        std::iter::from_fn(move || {
            let (line, after) = rest.split_at(memchr::memchr2(end_a, end_b, rest).unwrap_or(rest.len()));
            let is_end = rest.is_empty();
            rest = after.strip_prefix(b"\r\n").unwrap_or_else(|| after.get(1..).unwrap_or_default());
            (!is_end).then(|| if end_a == b'\n' { line.strip_suffix(b"\r").unwrap_or(line) } else { line })
        })
    }

    /// Where `part` of this block starts in it.
    pub(super) fn position_of(&self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// The number of the line on which `part` of this block starts. Only errors ask, so the file is read again.
    pub(super) fn line_of(&self, part: &[u8]) -> u64 {
        let offset = self.offset + self.position_of(part) as u64;
        let [end_a, end_b] = self.input.framing.line_ends;
        let count = || -> io::Result<u64> {
            let mut before = BufReader::with_capacity(BLOCK_BYTES, self.input.open(self.file, 0)?.take(offset));
            let (mut firsts, mut seconds) = (0, 0);
            loop {
                let bytes = before.fill_buf()?;
                firsts += memchr::memchr_iter(end_a, bytes).count();
                seconds += memchr::memchr_iter(end_b, bytes).count();
                match bytes.len() {
                    0 => return Ok(firsts.max(seconds) as u64),
                    length => before.consume(length),
                }
            }
        };
        count().unwrap_or(0) + 1
    }
}

#[cfg(test)]
mod tests {
    use firesteel_storage::Version;

    use super::*;

    #[test]
    fn splits_cover_each_line_once_wherever_they_fall() {
        let (folder, text) = (tempfile::tempdir().unwrap(), "\u{feff}one\r\n\ntwo and more\n3\nlast");
        let path = folder.path().join("lines.txt");
        std::fs::write(&path, text).unwrap();
        let version = Version { size: text.len() as u64, modified: std::time::UNIX_EPOCH };
        let file = DataFile { place: path.into(), version, keys: Vec::new(), partition: Vec::new() };
        let input = Input::new(&Options::default(), Framing { line_ends: *b"\n\n", is_splittable: true }).unwrap();
        for size in 1..30 {
            let mut lines = Vec::new();
            for start in (0..file.version.size).step_by(size) {
                let mut consume = |block: &Block<'_>| {
                    lines.extend(block.lines().map(|line| format!("{}:{}", block.line_of(line), line.escape_ascii())));
                    Ok(Some(block.text.len()))
                };
                input.read(&file, &Split { file: 0, bytes: start..start + size as u64 }, &mut consume).unwrap();
            }
            assert_eq!(lines, ["1:one", "2:", "3:two and more", "4:3", "5:last"], "splits of {size}");
        }
    }
}
