//! Between text and bytes: encodings, character sets, digests and URLs.

pub(crate) mod binary;
pub(crate) mod charset;
mod cipher;
mod digest;
mod url;

pub(crate) use binary::canonical_uuid;
use firesteel_binding::Family;

pub(crate) const FAMILY: Family = Family {
    title: "Encodings, hashes and URLs",
    parts: &[binary::FUNCTIONS, charset::FUNCTIONS, digest::FUNCTIONS, cipher::FUNCTIONS, url::FUNCTIONS],
};
