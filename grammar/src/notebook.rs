//! Notebooks that were exported as SQL: cells between `-- COMMAND ----------` lines, each perhaps in another language.

use std::borrow::Cow;

const CELL_END: &str = "-- COMMAND ----------";
/// Comments out each line of a cell that is not in the notebook's own language.
const MAGIC: &str = "-- MAGIC";

pub(crate) struct Cell<'a> {
    /// Its offset in the script.
    pub start: usize,
    /// As long as it was written, with spaces in place of the marks that are not SQL.
    pub text: Cow<'a, str>,
    /// What follows `%`, unless the cell is SQL.
    pub language: Option<&'a str>,
}

/// A plain script is one cell. Prose is left out.
pub(crate) fn cells(script: &str) -> Vec<Cell<'_>> {
    let is_line_start = |at: &usize| *at == 0 || script.as_bytes()[at - 1] == b'\n';
    let ends = memchr::memmem::find_iter(script.as_bytes(), CELL_END).filter(is_line_start).chain([script.len()]);
    let mut start = 0;
    let cells = ends.map(|end| cell(std::mem::replace(&mut start, end), script, end));
    cells.filter(|cell| !cell.language.is_some_and(|language| language.starts_with("md"))).collect()
}

fn cell(start: usize, script: &str, end: usize) -> Cell<'_> {
    let text = &script[start..end];
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start().trim_start_matches(MAGIC).trim_start();
        if let Some(language) = content.strip_prefix('%').and_then(|rest| rest.split_whitespace().next()) {
            let (at, mark) = (offset + line.len() - content.len(), &content[..=language.len().min(content.len() - 1)]);
            if !language.eq_ignore_ascii_case("sql") {
                return Cell { start: start + at, text: content.trim_end().into(), language: Some(language) };
            }
            let sql = text[at + mark.len()..].replace(MAGIC, &" ".repeat(MAGIC.len()));
            return Cell { start: start + at + mark.len(), text: sql.into(), language: None };
        }
        if !content.is_empty() && !content.starts_with("--") {
            break;
        }
        offset += line.len();
    }
    Cell { start, text: text.into(), language: None }
}
