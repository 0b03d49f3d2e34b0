//! Hive's SerDes, as options of the formats that they resemble.

use firesteel_diagnostic::Result;
use firesteel_text::Options;

use crate::Format;

/// Only Hive's text has its SerDe's own keys as its options.
pub fn format_of_serde(name: &str, properties: &Options) -> Result<(Format, Options)> {
    let renamed = |keys: &[(&str, &str)]| -> Options {
        keys.iter().filter_map(|&(theirs, ours)| Some((ours, properties.get(theirs)?))).collect()
    };
    if name.to_lowercase().ends_with("opencsvserde") {
        let keys = [
            ("separatorChar", "sep"),
            ("quoteChar", "quote"),
            ("escapeChar", "escape"),
            ("skip.header.line.count", "skipRows"),
        ];
        let options = [
            ("sep", ","),
            ("firesteel.openCsv", "true"),
            ("quoteAll", "true"),
            ("ignoreLeadingWhiteSpace", "false"),
            ("ignoreTrailingWhiteSpace", "false"),
        ];
        return Ok((Format::Csv, options.into_iter().chain(renamed(&keys).iter()).collect()));
    }
    let format = Format::named(name)?;
    let options = match format {
        Format::HiveText => properties.clone(),
        Format::Json => {
            let is_lenient = properties.flag("ignore.malformed.json", false)?;
            let mode = is_lenient.then_some(("mode", "PERMISSIVE"));
            [("firesteel.keysInAnyCase", "true"), ("firesteel.writtenTimestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS")]
                .into_iter()
                .chain(mode)
                .collect()
        }
        // Hive takes any timestamp in an Avro file for milliseconds.
        Format::Avro => renamed(&[("avro.output.codec", "compression")])
            .iter()
            .chain([("firesteel.milliseconds", "true")])
            .collect(),
        _ => renamed(&[
            ("parquet.compression", "compression"),
            ("orc.compress", "compression"),
            ("compression", "compression"),
        ]),
    };
    Ok((format, options))
}
