//! An open file. Every read says where, so threads and readers can share one.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

use crate::{Bucket, Version};

/// A reader of an object asks for this much at first, and for more each time that it reads on.
const FIRST_REQUEST: u64 = 256 << 10;
const LARGEST_REQUEST: u64 = 16 << 20;

#[derive(Clone)]
pub struct Handle {
    version: Version,
    source: Arc<Source>,
}

enum Source {
    Local(File),
    Remote { bucket: Arc<dyn Bucket>, key: String, fetched: Mutex<Vec<(u64, Bytes)>> },
}

impl Handle {
    pub(crate) fn local(version: Version, file: File) -> Self {
        Self { version, source: Arc::new(Source::Local(file)) }
    }

    pub(crate) fn remote(bucket: Arc<dyn Bucket>, key: &str, version: Version) -> Self {
        Self { version, source: Arc::new(Source::Remote { bucket, key: key.to_owned(), fetched: Mutex::default() }) }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Says what will be read next. An object's ranges are then fetched together, in place of any fetched before.
    pub fn expect(&self, ranges: impl Iterator<Item = Range<u64>>) -> io::Result<()> {
        if let Source::Remote { bucket, key, fetched } = &*self.source {
            let ranges: Vec<_> = ranges.filter(|range| !range.is_empty() && range.end <= self.version.size).collect();
            let parts = ranges.iter().map(|range| range.start).zip(bucket.read(key, &ranges)?).collect();
            *fetched.lock().unwrap_or_else(PoisonError::into_inner) = parts;
        }
        Ok(())
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], start: u64) -> io::Result<()> {
        match &*self.source {
            Source::Local(file) => file.read_exact_at(buffer, start),
            Source::Remote { .. } if buffer.is_empty() => Ok(()),
            Source::Remote { .. } => {
                let bytes = self.fetch(start, buffer.len() as u64, buffer.len() as u64)?;
                buffer.copy_from_slice(bytes.get(..buffer.len()).ok_or(ErrorKind::UnexpectedEof)?);
                Ok(())
            }
        }
    }

    /// An object's bytes from `start` on: `needed` or more if they are at hand, and otherwise as many as are `wanted`.
    fn fetch(&self, start: u64, needed: u64, wanted: u64) -> io::Result<Bytes> {
        let Source::Remote { bucket, key, fetched } = &*self.source else { return Ok(Bytes::new()) };
        let holds =
            |(at, bytes): &&(u64, Bytes)| *at <= start && start.saturating_add(needed) <= at + bytes.len() as u64;
        if let Some((at, bytes)) = fetched.lock().unwrap_or_else(PoisonError::into_inner).iter().find(holds) {
            return Ok(bytes.slice((start - at) as usize..));
        }
        let range = start..self.version.size.min(start.saturating_add(wanted));
        Ok(if range.is_empty() { Bytes::new() } else { bucket.read(key, &[range])?.pop().unwrap_or_default() })
    }

    pub fn reader(&self, start: u64) -> Reader {
        Reader { handle: self.clone(), position: start, ahead: Bytes::new(), next_request: FIRST_REQUEST }
    }
}

pub struct Reader {
    handle: Handle,
    position: u64,
    /// An object's bytes from `position` on.
    ahead: Bytes,
    next_request: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if let Source::Local(file) = &*self.handle.source {
            file.read_at(buffer, self.position)?
        } else {
            if self.ahead.is_empty() {
                self.ahead = self.handle.fetch(self.position, 1, self.next_request)?;
                self.next_request = LARGEST_REQUEST.min(4 * self.next_request);
            }
            (&self.ahead.split_to(buffer.len().min(self.ahead.len()))[..]).read(buffer)?
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.handle.version.size.checked_add_signed(distance),
        };
        *self = self.handle.reader(position.ok_or(ErrorKind::InvalidInput)?);
        Ok(self.position)
    }
}
