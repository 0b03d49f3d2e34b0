//! Filling a rule library from a rule service.

use std::io::Write;
use std::path::Path;

use firesteel_diagnostic::{Error, Result};
use firesteel_jobs::{Library, Rule};
use firesteel_scalars::datetime::{now, write_timestamp_ntz};

use crate::Script;

/// Replaces the library at `path` with the service's rules, and gives a summary for the user.
///
/// A file that is there and is not a rule library is left alone.
pub fn refresh_rules(url: &str, token: &str, path: &Path) -> Result<String> {
    let before = path.exists().then(|| Library::number_of(&Script::read(path)?.source)).transpose()?;
    let (mut rules, mut left_out) = (Vec::new(), String::new());
    for firesteel_rule_service::Rule { id, name, expression, variables } in
        firesteel_rule_service::fetch_rules(url, token)?
    {
        match expression {
            Some(expression) => rules.push(Rule { id, name, expression, variables }),
            None => left_out += &format!("\nLeft out `{name}`: only rules of the advanced mode have an expression."),
        }
    }
    let mut timestamp = Vec::new();
    write_timestamp_ntz(&mut timestamp, now() / 1_000_000 * 1_000_000);
    let library =
        Library { timestamp: String::from_utf8_lossy(&timestamp).into(), number: before.unwrap_or(0) + 1, rules };
    let save = || {
        let mut staged = tempfile::Builder::new()
            .make_in(std::path::absolute(path)?.parent().unwrap_or(path), |path| std::fs::File::create_new(path))?;
        staged.write_all(library.to_text().as_bytes())?;
        staged.persist(path).map_err(|cause| cause.error)
    };
    save().map_err(|cause| Error::new("TASK_WRITE_FAILED", format!("Cannot write to {}: {cause}.", path.display())))?;
    Ok(format!(
        "{}: {} rules, {} ({}){left_out}",
        path.display(),
        library.rules.len(),
        library.timestamp,
        library.number
    ))
}
