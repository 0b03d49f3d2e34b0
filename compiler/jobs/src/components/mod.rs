//! The types of component, by family. To add one, declare it in its family's `KINDS`.

mod binding;
mod control;
mod convert;
mod delimited;
mod files;
mod filter;
mod generate;
mod group;
mod hive;
mod join;
mod json;
mod map;
mod quality;
mod query;
mod reshape;
mod sort;

pub(crate) use self::delimited::in_job_terms;
pub(crate) use self::files::storage_root;
use crate::kind::{Form, Kind, Property, property};

pub(crate) const FAMILIES: &[(&str, &[&[Kind]])] = &[
    ("Queries, ranks and rules", &[query::KINDS, sort::KINDS, quality::KINDS]),
    ("Inputs and outputs", &[delimited::KINDS, files::KINDS, json::KINDS, hive::KINDS, generate::KINDS]),
    ("Processing", &[map::KINDS, join::KINDS, filter::KINDS, group::KINDS, reshape::KINDS, convert::KINDS]),
    ("Control", &[control::KINDS]),
];

pub(crate) fn kinds() -> impl Iterator<Item = &'static Kind> {
    FAMILIES.iter().flat_map(|(_, modules)| modules.iter().copied().flatten())
}

pub(crate) fn find_kind(name: &str) -> Option<&'static Kind> {
    kinds().find(|kind| kind.names.contains(&name))
}

const PATH: Property = property(
    "path",
    "FILENAME|FOLDER",
    Form::Value,
    "The file or folder. A relative path starts from the job's folder.",
);
const STORAGE: Property = property(
    "storage",
    "STORAGE_CONFIGURATION",
    Form::Word,
    "The storage configuration component that `path` is under.",
)
.when("DEFINE_STORAGE_CONFIGURATION");
const DIE_ON_ERROR: Property = property(
    "die_on_error",
    "DIE_ON_ERROR|DIEONERROR",
    Form::Flag,
    "Whether a bad row stops the job, as it does unless `reject` is linked. Otherwise it is dropped, and counted.",
);
const REJECT: &[&str] = &["reject"];
