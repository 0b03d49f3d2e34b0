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

/// The values that some keys may have. `SET key` shows the first until the key is set.
const CHOICES: [(&str, &[&str]); 7] = [
    (Settings::ANSI, &["true", "false"]),
    (Settings::CASE_SENSITIVE, &["false", "true"]),
    ("spark.sql.legacy.timeParserPolicy", &["CORRECTED", "LEGACY", "EXCEPTION"]),
    ("spark.sql.mapKeyDedupPolicy", &["EXCEPTION", "LAST_WIN"]),
    ("spark.sql.sources.partitionOverwriteMode", &["STATIC", "DYNAMIC"]),
    ("spark.sql.storeAssignmentPolicy", &["ANSI", "LEGACY", "STRICT"]),
    ("spark.sql.timestampType", &["TIMESTAMP_LTZ", "TIMESTAMP_NTZ"]),
];

/// Settings under `spark.sql.` that change results and are not built, each with the default that holds here.
const UNBUILT: [(&str, bool); 28] = [
    ("charAsVarchar", false),
    ("legacy.allowNegativeScaleOfDecimal", false),
    ("legacy.castComplexTypesToString.enabled", false),
    ("legacy.charVarcharAsString", false),
    ("legacy.createEmptyCollectionUsingStringType", false),
    ("legacy.decimal.retainFractionDigitsOnTruncate", false),
    ("legacy.disableMapKeyNormalization", false),
    ("legacy.exponentLiteralAsDecimal.enabled", false),
    ("legacy.followThreeValuedLogicInArrayExists", true),
    ("legacy.fromDayTimeString.enabled", false),
    ("legacy.groupingIdWithAppendedUserGroupBy", false),
    ("legacy.histogramNumericPropagateInputType", true),
    ("legacy.inSubqueryNullability", false),
    ("legacy.literal.pickMinimumPrecision", true),
    ("legacy.lpadRpadAlwaysReturnString", false),
    ("legacy.noCharPaddingInPredicate", false),
    ("legacy.nullValueWrittenAsQuotedEmptyStringCsv", false),
    ("legacy.parseNullPartitionSpecAsStringLiteral", false),
    ("legacy.parseQueryWithoutEof", false),
    ("legacy.percentileDiscCalculation", false),
    ("legacy.scalarSubqueryCountBugBehavior", false),
    ("legacy.statisticalAggregate", false),
    ("legacy.storeAnalyzedPlanForView", false),
    ("legacy.truncateForEmptyRegexSplit", false),
    ("legacy.typeCoercion.datetimeToString.enabled", false),
    ("legacy.useCurrentConfigsForView", false),
    ("readSideCharPadding", true),
    ("stableDerivedColumnAlias.enabled", false),
];

/// Refuses to go on under a setting whose results would differ from Spark's.
pub(super) fn refuse_unbuilt_settings(settings: &Settings) -> Result<()> {
    let is_unbuilt = |&(key, _): &(&str, &str)| {
        let own = key.strip_prefix("spark.sql.");
        UNBUILT.iter().any(|&(unbuilt, default)| own == Some(unbuilt) && settings.flag(key, default) != default)
    };
    match settings.iter().find(is_unbuilt) {
        Some((key, value)) => Err(Error::not_implemented(format!("A query under the setting {key}={value}"))),
        None => Ok(()),
    }
}

fn choices(key: &str) -> Option<&'static [&'static str]> {
    CHOICES.iter().find(|(own, _)| *own == key).map(|(_, choices)| *choices)
}

fn resource_key(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Jar => "spark.jars",
        ResourceKind::File => "spark.files",
        ResourceKind::Archive => "spark.archives",
    }
}

impl Session<'_> {
    pub(super) fn show_settings(&self, key: Option<&str>) -> Query {
        let default = |key| choices(key).map_or("<undefined>", |choices| choices[0]);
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
        let is_flag = key.starts_with("spark.sql.") && key.ends_with(".enabled");
        if let Some(choices) = choices(key).or(is_flag.then_some(&["true", "false"]))
            && !choices.iter().any(|choice| choice.eq_ignore_ascii_case(value))
        {
            let message = format!("`{key}` must be one of {}.", choices.join(", "));
            return Err(Error::new("INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", message));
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
