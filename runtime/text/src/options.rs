//! A data source's options.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result};

/// Keys match in any case, as in Spark.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(BTreeMap<String, String>);

/// What becomes of a record that is malformed, or has a value that does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Permissive,
    DropMalformed,
    FailFast,
}

impl Options {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(&key.to_lowercase()).map(String::as_str)
    }

    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.0.insert(key.to_lowercase(), value.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match self.get(key).map(str::to_lowercase).as_deref() {
            None => Ok(default),
            Some("true") => Ok(true),
            Some("false") => Ok(false),
            Some(_) => Err(self.invalid(key, "true or false")),
        }
    }

    pub fn count(&self, key: &str) -> Result<Option<usize>> {
        self.get(key).map(|value| value.parse().map_err(|_| self.invalid(key, "a whole number"))).transpose()
    }

    pub fn mode(&self) -> Result<Option<Mode>> {
        match self.get("mode").map(str::to_uppercase).as_deref() {
            None => Ok(None),
            Some("PERMISSIVE") => Ok(Some(Mode::Permissive)),
            Some("DROPMALFORMED") => Ok(Some(Mode::DropMalformed)),
            Some("FAILFAST") => Ok(Some(Mode::FailFast)),
            Some(_) => Err(self.invalid("mode", "PERMISSIVE, DROPMALFORMED or FAILFAST")),
        }
    }

    pub fn invalid(&self, key: &str, expected: &str) -> Error {
        let value = self.get(key).unwrap_or_default().escape_debug();
        Error::new("INVALID_OPTION_VALUE", format!("The option `{key}` must be {expected}, not '{value}'."))
    }

    /// Refuses options that change Spark's answer and are not built, unless they have the value paired with them.
    pub fn refuse_unless_default(&self, defaults: &[(&str, &str)]) -> Result<()> {
        let is_changed =
            |(key, default): &&(&str, &str)| self.get(key).is_some_and(|value| !value.eq_ignore_ascii_case(default));
        match defaults.iter().find(is_changed) {
            Some((key, _)) => Err(Error::not_implemented(format_args!("This value of the option `{key}`"))),
            None => Ok(()),
        }
    }
}

impl<K: AsRef<str>, V: Into<String>> FromIterator<(K, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.as_ref().to_lowercase(), value.into())).collect())
    }
}
