//! The values of `${variables}`.

use firesteel_diagnostic::Result;
use firesteel_grammar::{Options, StatementText, ast};
use firesteel_types::Settings;

/// As in `spark-sql`, `hivevar:`, `hiveconf:` and `spark:` all name the session's settings. Each prefers what was set
/// under its own prefix, and a bare name prefers `hivevar:`, as in Hive.
pub(crate) fn value_of(name: &str, settings: &Settings) -> Option<String> {
    let bare = match name.split_once(':') {
        Some(("env", variable)) => return std::env::var(variable).ok(),
        Some(("hivevar" | "hiveconf" | "spark" | "sparkconf", bare)) => bare,
        _ => name,
    };
    let own_prefix = (bare != name).then(|| name.to_owned());
    let keys = own_prefix.into_iter().chain(name.starts_with("hiveconf:").then(|| bare.to_owned()));
    let keys = keys.chain(["hivevar:", "", "hiveconf:"].map(|prefix| format!("{prefix}{bare}")));
    keys.into_iter().find_map(|key| settings.get(&key).map(str::to_owned))
}

pub(crate) fn parse(text: &StatementText<'_>, settings: &Settings) -> Result<ast::Statement> {
    parse_with(text, settings, &|_| None)
}

/// `fallback` is asked for the variables that have no value.
pub(crate) fn parse_with(
    text: &StatementText<'_>,
    settings: &Settings,
    fallback: &dyn Fn(&str) -> Option<String>,
) -> Result<ast::Statement> {
    let options = Options::from_settings(|key| settings.get(key));
    let substitutes = settings.flag("spark.sql.variable.substitute", true);
    if substitutes {
        text.parse(options, &|variable| {
            value_of(variable.name, settings).or_else(|| variable.is_required.then(|| fallback(variable.name))?)
        })
    } else {
        firesteel_grammar::parse_statement(text.text(), text.span(), options, &Default::default())
    }
}
