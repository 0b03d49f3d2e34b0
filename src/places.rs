//! From the locations that scripts name to folders and buckets, and which of those may be emptied.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_diagnostic::{Error, Result};
use firesteel_storage::{Bucket, Place};

pub(crate) struct Places {
    /// Longest prefix first.
    mounts: Vec<(String, PathBuf)>,
    buckets: Mutex<BTreeMap<String, Arc<dyn Bucket>>>,
    /// Each with what it is to the user. No folder that holds one of these is ever replaced or removed.
    protected: Mutex<Vec<(PathBuf, &'static str)>>,
}

impl Places {
    pub(crate) fn new(mut mounts: Vec<(String, PathBuf)>, warehouse: &Path) -> Self {
        mounts.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        let mut protected = vec![(warehouse.to_owned(), "the warehouse"), (".".into(), "the working folder")];
        protected.extend(std::env::home_dir().map(|home| (home, "the home folder")));
        Self { mounts, buckets: Mutex::default(), protected: Mutex::new(protected) }
    }

    /// Contacts nothing.
    pub(crate) fn place(&self, location: &str) -> Result<Place> {
        let Some((scheme, rest)) = self.cloud_url(location) else { return self.local_path(location).map(Place::from) };
        let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
        let root = format!("{scheme}://{authority}");
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        let bucket = match buckets.entry(root.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(
                firesteel_cloud::connect(scheme, authority)
                    .map_err(|cause| Error::new("INVALID_LOCATION", format!("Cannot use {root}: {cause}.")))?,
            ),
        };
        Ok(Place::in_bucket(bucket.clone(), &root, key))
    }

    /// The scheme and the rest, if `location` is in a cloud and not mounted.
    pub(crate) fn cloud_url<'a>(&self, location: &'a str) -> Option<(&'a str, &'a str)> {
        location
            .split_once("://")
            .filter(|(scheme, _)| firesteel_cloud::is_cloud(scheme) && self.mounted(location).is_none())
    }

    fn mounted(&self, location: &str) -> Option<PathBuf> {
        self.mounts.iter().find_map(|(prefix, folder)| {
            let rest = location.strip_prefix(prefix.as_str())?;
            (rest.is_empty() || rest.starts_with('/') || prefix.ends_with(['/', ':']))
                .then(|| folder.join(rest.trim_start_matches('/')))
        })
    }

    pub(crate) fn local_path(&self, location: &str) -> Result<PathBuf> {
        if let Some(path) = self.mounted(location) {
            return Ok(path);
        }
        match location.split_once(":/") {
            _ if location.is_empty() => Err(Error::new("INVALID_EMPTY_LOCATION", "The location is empty.")),
            Some(("file", path)) => Ok(Path::new("/").join(path.trim_start_matches('/'))),
            Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(Error::not_implemented(format_args!("Access to {location}"))
                    .with_help(format!("Map it onto a local folder with --mount {scheme}:=FOLDER.")))
            }
            _ => Ok(location.strip_prefix("file:").unwrap_or(location).into()),
        }
    }

    pub(crate) fn protect_script(&self, path: &Path) {
        self.protected.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), "the script"));
    }

    /// Refuses a folder whose files must not be deleted.
    pub(crate) fn check_expendable(&self, folder: &Place) -> Result<()> {
        if folder.remote().is_some_and(|(_, key)| key.is_empty()) {
            return Err(Error::new(
                "UNSUPPORTED_OVERWRITE.PATH",
                format!("The files in {folder} are not deleted, because it is a whole bucket."),
            ));
        }
        let Some(Ok(real)) = folder.local().map(Path::canonicalize) else { return Ok(()) };
        let protected = self.protected.lock().unwrap_or_else(PoisonError::into_inner);
        match protected.iter().find(|(path, _)| path.canonicalize().is_ok_and(|path| path.starts_with(&real))) {
            Some((_, what)) => {
                let message =
                    format!("The files in {} are not deleted, because it is or holds {what}.", real.display());
                Err(Error::new("UNSUPPORTED_OVERWRITE.PATH", message).with_help("Write to a folder of its own."))
            }
            None => Ok(()),
        }
    }
}
