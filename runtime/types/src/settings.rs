//! A session's configuration, under Spark's keys.

use std::collections::BTreeMap;

/// What `SET` and `--conf` have set. Keys that were never set have the default that their reader passes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    entries: BTreeMap<String, String>,
    /// What `RESET` goes back to.
    initial: BTreeMap<String, String>,
}

impl Settings {
    pub const ANSI: &str = "spark.sql.ansi.enabled";
    pub const CASE_SENSITIVE: &str = "spark.sql.caseSensitive";
    pub const TIME_ZONE: &str = "spark.sql.session.timeZone";

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.entries.insert(key.into(), value.into());
    }

    pub fn unset(&mut self, key: &str) {
        self.entries.remove(key);
    }

    /// Makes the present values, such as those of the command line, the ones that [`Self::reset`] goes back to.
    pub fn keep_as_initial(&mut self) {
        self.initial = self.entries.clone();
    }

    /// Resets one key, or all.
    pub fn reset(&mut self, key: Option<&str>) {
        match key.map(|key| (key, self.initial.get(key).cloned())) {
            Some((key, Some(initial))) => self.set(key, initial),
            Some((key, None)) => self.unset(key),
            None => self.entries = self.initial.clone(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(String::as_str)
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Whether bad casts and overflows are errors rather than nulls and wrapped values.
    pub fn ansi(&self) -> bool {
        self.flag(Self::ANSI, true)
    }

    pub fn case_sensitive(&self) -> bool {
        self.flag(Self::CASE_SENSITIVE, false)
    }

    /// `None` stands for the machine's zone.
    pub fn time_zone(&self) -> Option<&str> {
        self.get(Self::TIME_ZONE)
    }
}
