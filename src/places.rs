//! From the locations that scripts name to paths on this machine, and which of those may be emptied.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use firesteel_diagnostic::{Error, Result};

pub(crate) struct Places {
    /// Longest prefix first.
    mounts: Vec<(String, PathBuf)>,
    /// Each with what it is to the user. No folder that holds one of these is ever replaced or removed.
    protected: Mutex<Vec<(PathBuf, &'static str)>>,
}

impl Places {
    pub(crate) fn new(mut mounts: Vec<(String, PathBuf)>, warehouse: &Path) -> Self {
        mounts.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        let mut protected = vec![(warehouse.to_owned(), "the warehouse"), (".".into(), "the working folder")];
        protected.extend(std::env::home_dir().map(|home| (home, "the home folder")));
        Self { mounts, protected: Mutex::new(protected) }
    }

    pub(crate) fn local_path(&self, location: &str) -> Result<PathBuf> {
        for (prefix, folder) in &self.mounts {
            let rest = location.strip_prefix(prefix.as_str());
            if let Some(rest) =
                rest.filter(|rest| rest.is_empty() || rest.starts_with('/') || prefix.ends_with(['/', ':']))
            {
                return Ok(folder.join(rest.trim_start_matches('/')));
            }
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
    pub(crate) fn check_expendable(&self, folder: &Path) -> Result<()> {
        let Ok(real) = folder.canonicalize() else { return Ok(()) };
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
