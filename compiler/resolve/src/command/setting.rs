//! `SET` and `SET TIME ZONE`.

use firesteel_diagnostic::Span;
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, ResourceKind};
use firesteel_logical::Query;
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Settings, Value};

use super::Session;
use super::listing::{listing, redacted, text};
use crate::resolver::refuse;

/// What `SET key` shows for the commonest keys until they are set.
const DEFAULTS: [(&str, &str); 6] = [
    (Settings::ANSI, "true"),
    (Settings::CASE_SENSITIVE, "false"),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
    ("spark.sql.mapKeyDedupPolicy", "EXCEPTION"),
    ("spark.sql.sources.partitionOverwriteMode", "STATIC"),
    ("spark.sql.storeAssignmentPolicy", "ANSI"),
];

fn resource_key(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Jar => "spark.jars",
        ResourceKind::File => "spark.files",
        ResourceKind::Archive => "spark.archives",
    }
}

impl Session<'_> {
    pub(super) fn show_settings(&self, key: Option<&str>) -> Query {
        let default = |key| DEFAULTS.iter().find(|(own, _)| *own == key).map_or("<undefined>", |(_, value)| value);
        let entries: Vec<_> = match key {
            Some(key) => vec![(key, self.settings.get(key).unwrap_or_else(|| default(key)))],
            None => self.settings.iter().collect(),
        };
        listing(["key", "value"], entries.into_iter().map(|(key, value)| [text(key), text(redacted(key, value))]))
    }

    /// A key that means nothing here is kept all the same: most are tuning for some other engine.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let parts: Vec<_> = key.split('.').map(|part| ast::Ident::new(part, Span::NONE)).collect();
        if self.resolver().variable(&parts).is_some() {
            let error = Error::new("UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", format!("`{key}` is a variable."));
            return Err(error.with_help("Set it with SET VARIABLE."));
        }
        let is_flag = key == Settings::CASE_SENSITIVE || key.starts_with("spark.sql.") && key.ends_with(".enabled");
        if is_flag && !["true", "false"].iter().any(|flag| flag.eq_ignore_ascii_case(value)) {
            return Err(Error::new("INVALID_CONF_VALUE.TYPE_MISMATCH", format!("`{key}` must be true or false.")));
        }
        let mut changed = self.settings.clone();
        changed.set(key, value);
        if key == Settings::TIME_ZONE && Zone::of_session(&changed).is_err() {
            return Err(Error::new("INVALID_CONF_VALUE.TIME_ZONE", format!("There is no time zone '{value}'.")));
        }
        *self.settings = changed;
        Ok(())
    }

    pub(super) fn add_resources(&mut self, kind: ResourceKind, paths: &[String]) {
        let mut all = self.resources(kind);
        all.extend(paths.iter().filter(|path| !all.contains(path)).cloned().collect::<Vec<_>>());
        self.settings.set(resource_key(kind), all.join(","));
    }

    pub(super) fn list_resources(&self, kind: ResourceKind) -> Query {
        listing(["Results"], self.resources(kind).iter().map(|path| [text(path)]))
    }

    fn resources(&self, kind: ResourceKind) -> Vec<String> {
        self.settings.get(resource_key(kind)).unwrap_or_default().split_terminator(',').map(String::from).collect()
    }

    pub(super) fn set_time_zone(&mut self, zone: Option<&ast::Expr>) -> Result<()> {
        const MICROS_PER_SECOND: i64 = 1_000_000;
        const MAX_OFFSET_SECONDS: i64 = 18 * 3600;
        let Some(written) = zone else {
            self.settings.unset(Settings::TIME_ZONE);
            return Ok(());
        };
        let zone = self.resolver().standalone(written)?.expr;
        match (zone.evaluate()?, &zone.data_type) {
            (Value::String(name), _) => self.set(Settings::TIME_ZONE, &name),
            (Value::Int(micros), DataType::DayTimeInterval(_))
                if micros % MICROS_PER_SECOND == 0 && (micros / MICROS_PER_SECOND).abs() <= MAX_OFFSET_SECONDS =>
            {
                let (sign, seconds) = (if micros < 0 { '-' } else { '+' }, (micros / MICROS_PER_SECOND).abs());
                let offset = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
                self.set(Settings::TIME_ZONE, offset.strip_suffix(":00").unwrap_or(&offset))
            }
            _ => {
                let message = "The offset must be whole seconds, and at most 18 hours.";
                refuse("INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE", message, written.span)
            }
        }
    }
}
