//! Local files and cloud objects behind one interface. The clients of the clouds are elsewhere, behind [`Bucket`].

mod handle;
mod place;

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

pub use bytes::Bytes;
pub use handle::{Handle, Reader};
pub use place::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File(Version),
    Folder,
    /// A pipe or a device.
    Other,
}

/// A file whose size and time are unchanged is taken to be the same file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub size: u64,
    pub modified: SystemTime,
}

/// A store of objects. Keys have no slash at either end, and a folder is what some keys start with.
pub trait Bucket: Send + Sync {
    /// `None` if there is no such object.
    fn version(&self, key: &str) -> io::Result<Option<Version>>;

    fn children(&self, folder: &str) -> io::Result<Vec<(OsString, Kind)>>;

    /// Fetches the ranges at once.
    fn read(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>>;

    /// The object appears whole or not at all.
    fn write(&self, key: &str, bytes: Vec<u8>) -> io::Result<()>;

    /// As [`Bucket::write`], for each local file and its key.
    fn upload(&self, files: &[(&Path, String)]) -> io::Result<()>;

    /// The objects need not exist.
    fn delete(&self, keys: Vec<String>) -> io::Result<()>;
}
