//! Writing the queries of components. Whatever a user wrote enters them only through these, and so stays a name or text.

pub(crate) use firesteel_grammar::sql_string as string;
use firesteel_types::DataType;

pub(crate) fn name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    joined(items, ", ")
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(separator)
}

/// `keyword` and the items; nothing if there are none.
pub(crate) fn clause(keyword: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!(" {keyword} {}", list(items)) }
}

pub(crate) fn all(conditions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    connected(conditions, " AND ", "true")
}

pub(crate) fn any(conditions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    connected(conditions, " OR ", "false")
}

fn connected(conditions: impl IntoIterator<Item = impl AsRef<str>>, connective: &str, neutral: &str) -> String {
    let text = joined(conditions.into_iter().map(|condition| format!("({})", condition.as_ref())), connective);
    if text.is_empty() { neutral.into() } else { format!("({text})") }
}

pub(crate) fn cast(value: &str, to: &DataType) -> String {
    format!("CAST({value} AS {})", to.as_nullable().sql())
}

/// Stops the job when a row reaches it.
pub(crate) fn fail(message: &str) -> String {
    format!("raise_error({})", string(message))
}

/// A regex that matches just `text`.
pub(crate) fn literal_pattern(text: &str) -> String {
    let escape = |c: char| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.to_string() };
    string(&text.chars().map(escape).collect::<String>())
}

/// The column that numbers rows in the order in which they come.
pub(crate) const ROW: &str = "`#row`";

/// `view`, with [`ROW`].
pub(crate) fn numbered(view: &str) -> String {
    format!("(SELECT *, monotonically_increasing_id() AS {ROW} FROM {view})")
}

/// `template` in parentheses, with each `#` and the character after it replaced by what `value` gives for that character.
pub(crate) fn fill(template: &str, value: &dyn Fn(&str) -> String) -> String {
    let mut pieces = template.split('#');
    let first = pieces.next().unwrap_or_default();
    format!("({first}{})", pieces.map(|piece| value(&piece[..1]) + &piece[1..]).collect::<String>())
}
