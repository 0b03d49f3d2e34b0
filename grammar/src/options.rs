//! The settings that change how text is parsed.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Forms of Hive's that Spark refuses are read too, such as `LIMIT 5, 10`.
    pub hive: bool,
    /// `"a"` is a name rather than a string.
    pub double_quoted_identifiers: bool,
    /// Backslashes in strings stay as they are.
    pub raw_strings: bool,
    /// `'a''b'` is two strings, and so `ab`.
    pub consecutive_strings: bool,
    /// `INTERSECT` binds no tighter than `UNION`.
    pub flat_set_operations: bool,
    /// `!` may stand for `NOT` in `NOT IN`, `IS NOT` and the like.
    pub bang_is_not: bool,
    /// `IDENTIFIER(...)` stands only for a whole name, never for a part or an alias.
    pub whole_identifier_clauses: bool,
}

impl Options {
    pub fn from_settings<'a>(setting: impl Fn(&str) -> Option<&'a str>) -> Self {
        let flag = |key, default| setting(key).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"));
        Self {
            hive: setting("firesteel.dialect") == Some("hive"),
            double_quoted_identifiers: flag("spark.sql.ansi.doubleQuotedIdentifiers", false)
                && flag("spark.sql.ansi.enabled", true),
            raw_strings: flag("spark.sql.parser.escapedStringLiterals", false),
            consecutive_strings: flag("spark.sql.legacy.consecutiveStringLiterals.enabled", false),
            flat_set_operations: flag("spark.sql.legacy.setopsPrecedence.enabled", false),
            bang_is_not: flag("spark.sql.legacy.bangEqualsNot", false),
            whole_identifier_clauses: flag("spark.sql.legacy.identifierClause", false),
        }
    }
}
