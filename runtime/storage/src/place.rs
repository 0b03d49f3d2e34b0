//! The name of a file or a folder, wherever it is.

use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Bucket, Handle, Kind, Version};

#[derive(Clone)]
pub struct Place {
    /// A local path, or a whole URL.
    name: PathBuf,
    /// With the length of the URL's start that names the bucket.
    bucket: Option<(Arc<dyn Bucket>, usize)>,
}

impl Place {
    /// `root` is the bucket's own URL, such as `s3://logs`.
    pub fn in_bucket(bucket: Arc<dyn Bucket>, root: &str, key: &str) -> Self {
        Self { name: format!("{root}/{}", key.trim_matches('/')).into(), bucket: Some((bucket, root.len())) }
    }

    /// What to call it. Only if it is local can this be opened.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub fn local(&self) -> Option<&Path> {
        self.bucket.is_none().then_some(&self.name)
    }

    /// Its bucket and its key.
    pub fn remote(&self) -> Option<(&Arc<dyn Bucket>, &str)> {
        let (bucket, root) = self.bucket.as_ref()?;
        Some((bucket, self.name.to_str()?[*root..].trim_matches('/')))
    }

    pub fn join(&self, relative: impl AsRef<Path>) -> Self {
        Self { name: self.name.join(relative), bucket: self.bucket.clone() }
    }

    /// The bucket, the file system's root or the working folder; and the way from there.
    pub fn split_at_root(&self) -> (Self, &Path) {
        let (root, rest) = match (&self.bucket, self.name.to_str()) {
            (Some((_, root)), Some(url)) => (&url[..*root], Path::new(url[*root..].trim_matches('/'))),
            _ => self.name.strip_prefix("/").map_or(("", &*self.name), |rest| ("/", rest)),
        };
        (Self { name: root.into(), bucket: self.bucket.clone() }, rest)
    }

    /// `None` if it does not exist.
    pub fn kind(&self) -> io::Result<Option<Kind>> {
        let Some((bucket, key)) = self.remote() else {
            return match self.name.metadata() {
                Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
                found => kind_of(&found?).map(Some),
            };
        };
        if !bucket.children(key)?.is_empty() {
            return Ok(Some(Kind::Folder));
        }
        Ok(if key.is_empty() { None } else { bucket.version(key)?.map(Kind::File) })
    }

    /// Those of a folder's entries whose names are `wanted`, in the order of their names. Links are followed.
    pub fn children(&self, wanted: impl Fn(&OsString) -> bool) -> io::Result<Vec<(OsString, Kind)>> {
        let mut children = Vec::new();
        if let Some((bucket, key)) = self.remote() {
            children.extend(bucket.children(key)?.into_iter().filter(|(name, _)| wanted(name)));
        } else {
            for entry in fs::read_dir(Path::new(".").join(&self.name))? {
                let entry = entry?;
                if let Some(name) = Some(entry.file_name()).filter(&wanted) {
                    children.push((
                        name,
                        if entry.file_type()?.is_dir() { Kind::Folder } else { kind_of(&entry.path().metadata()?)? },
                    ));
                }
            }
        }
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(children)
    }

    /// `listed` is what a listing said of it. A local file is asked again, which costs next to nothing.
    pub fn open(&self, listed: Version) -> io::Result<Handle> {
        if let Some((bucket, key)) = self.remote() {
            return Ok(Handle::remote(bucket.clone(), key, listed));
        }
        let file = File::open(&self.name)?;
        Ok(Handle::local(version_of(&file.metadata()?)?, file))
    }
}

fn version_of(metadata: &Metadata) -> io::Result<Version> {
    Ok(Version { size: metadata.len(), modified: metadata.modified()? })
}

fn kind_of(metadata: &Metadata) -> io::Result<Kind> {
    Ok(match metadata.file_type() {
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_file() => Kind::File(version_of(metadata)?),
        _ => Kind::Other,
    })
}

impl From<PathBuf> for Place {
    fn from(name: PathBuf) -> Self {
        Self { name, bucket: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.name.display(), f)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
