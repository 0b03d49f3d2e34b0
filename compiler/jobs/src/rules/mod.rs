//! Data quality rules: the libraries that hold them, and their language as SQL.

mod compile;
mod functions;

use firesteel_diagnostic::Result;
use firesteel_job_grammar::Node;
use serde_json::json;

pub(crate) use self::compile::{Verdict, compile_rule};
pub(crate) use self::functions::FUNCTIONS;

/// Raised when a library's layout changes, with a way to read the old one.
const FORMAT: &str = "1";

/// The rules of a rule service as they were at one time.
pub struct Library {
    /// When they were fetched, as `yyyy-MM-dd HH:mm:ss` in UTC.
    pub timestamp: String,
    /// Goes up by one with each refresh.
    pub number: u64,
    pub rules: Vec<Rule>,
}

pub struct Rule {
    pub id: String,
    pub name: String,
    pub expression: String,
    /// Each variable's name, and `number`, `text`, `boolean` or `date` where the service says.
    pub variables: Vec<(String, String)>,
}

impl Library {
    /// The file's text: JSON, which is also YAML.
    pub fn to_text(&self) -> String {
        let rule = |rule: &Rule| {
            let variables: serde_json::Map<_, _> =
                rule.variables.iter().map(|(name, kind)| (name.clone(), json!(kind))).collect();
            json!({ "id": rule.id, "name": rule.name, "expression": rule.expression, "variables": variables })
        };
        let rules: Vec<_> = self.rules.iter().map(rule).collect();
        format!(
            "{:#}\n",
            json!({ "format": FORMAT, "timestamp": self.timestamp, "number": self.number, "rules": rules })
        )
    }

    /// The number of the library in `source`.
    pub fn number_of(source: &firesteel_diagnostic::Source) -> Result<u64> {
        let library = firesteel_job_grammar::parse_yaml(source)?;
        rules_of(&library)?;
        Ok(library.word("number")?.and_then(|number| number.parse().ok()).unwrap_or(0))
    }
}

pub(crate) fn rules_of(library: &Node) -> Result<&[Node]> {
    match library.get("format") {
        Some(format) if format.as_str()? != FORMAT => {
            Err(format.invalid("This rule library is from a later release of Firesteel."))
        }
        _ => {
            library.allow_only(["format", "timestamp", "number", "rules"].into_iter())?;
            Ok(library.require("rules")?.items())
        }
    }
}
