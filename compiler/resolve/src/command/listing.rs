//! The rows of statements that list things.

use firesteel_logical::{Column, Expr, PlanKind, Query};
use firesteel_types::{DataType, Value};

/// Each column is a `BOOLEAN` if its name starts with `is`, and otherwise a `STRING`.
pub(super) fn listing<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [Value; N]>) -> Query {
    let data_type = |name: &str| if name.starts_with("is") { DataType::Boolean } else { DataType::String };
    let columns: Vec<_> = names.iter().map(|&name| Column::new(name, data_type(name), true)).collect();
    let cell = |(value, column): (Value, &Column)| Expr::literal(value, column.data_type.clone());
    let rows = rows.into_iter().map(|row| row.into_iter().zip(&columns).map(cell).collect()).collect();
    Query::of(PlanKind::Values { columns, rows }.into())
}

pub(super) fn text(text: impl AsRef<str>) -> Value {
    text.as_ref().into()
}

/// A setting, option or property as it may be shown.
pub(super) fn redacted<'v>(key: &str, value: &'v str) -> &'v str {
    let key: String = key.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    let is_secret = ["secret", "password", "token", "accesskey", "accountkey"].iter().any(|word| key.contains(word));
    if is_secret { "*********(redacted)" } else { value }
}
