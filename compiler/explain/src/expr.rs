//! How the parts of expressions are written, whichever kind of plan they are in.

use firesteel_expr::ScalarFunction;
use firesteel_functions::literal_sql;
use firesteel_physical::{Frame, FrameBound, WindowCall, WindowFunction};
use firesteel_types::{DataType, Settings, Value};
use firesteel_vector::SortOrder;

/// Longer lists of constants are cut short.
const MAX_LISTED: usize = 20;
/// A longer name, such as one that Spark makes of an expression, is cut short.
const MAX_NAME_CHARACTERS: usize = 40;

/// An expression's text, and whether it needs parentheses to be an operand.
#[derive(Clone)]
pub(crate) struct Text {
    pub text: String,
    is_compound: bool,
}

impl Text {
    pub(crate) fn atom(text: String) -> Self {
        Self { text, is_compound: false }
    }

    fn compound(text: String) -> Self {
        Self { text, is_compound: true }
    }

    fn operand(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }

    pub(crate) fn literal(value: &Value, data_type: &DataType, settings: &Settings) -> Self {
        Self::atom(if value.is_null() {
            "NULL".into()
        } else {
            literal_sql(value, data_type, settings).replace('\n', "\\n")
        })
    }

    pub(crate) fn infix(operands: &[Self], operator: &str) -> Self {
        Self::compound(operands.iter().map(Self::operand).collect::<Vec<_>>().join(&format!(" {operator} ")))
    }

    pub(crate) fn not(operand: &Self) -> Self {
        match operand.text.strip_suffix(" IS NULL") {
            Some(tested) if !tested.contains(' ') => Self::compound(format!("{tested} IS NOT NULL")),
            _ => Self::compound(format!("NOT {}", operand.operand())),
        }
    }

    pub(crate) fn is_null(operand: &Self) -> Self {
        Self::compound(format!("{} IS NULL", operand.operand()))
    }

    pub(crate) fn is_in(operand: &Self, items: impl ExactSizeIterator<Item = String>) -> Self {
        Self::compound(format!("{} IN ({})", operand.operand(), abridged(items)))
    }

    pub(crate) fn function(name: &str, args: &[Self]) -> Self {
        Self::atom(format!("{name}({})", list(args.iter().map(|arg| &arg.text))))
    }

    pub(crate) fn call(function: &ScalarFunction, args: &[Self], data_type: &DataType) -> Self {
        let is_operator = !function.name.starts_with(char::is_alphabetic);
        match args {
            [value] if function.is_cast() => {
                Self::atom(format!("{}({} AS {})", function.name, value.text, data_type.sql()))
            }
            [value] if function.name == "field" => Self::atom(format!("{}{}", value.operand(), function.variant)),
            [value] if is_operator => Self::compound(format!("{}{}", function.name, value.operand())),
            [_, _] if is_operator => Self::infix(args, function.name),
            _ => Self::function(function.name, args),
        }
    }

    /// `parts` are each condition and its result, and then the result otherwise.
    pub(crate) fn case(parts: &[Self]) -> Self {
        let part = |part: &[Self]| match part {
            [when, then] => format!("WHEN {} THEN {} ", when.text, then.text),
            otherwise => format!("ELSE {} ", otherwise[0].text),
        };
        Self::atom(format!("CASE {}END", parts.chunks(2).map(part).collect::<String>()))
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn abridged(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MAX_LISTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    list(items.take(MAX_LISTED).chain(more))
}

/// ` keyword text`, or nothing if there is no text.
pub(crate) fn clause(keyword: &str, text: impl AsRef<str>) -> String {
    if text.as_ref().is_empty() { String::new() } else { format!(" {keyword} {}", text.as_ref()) }
}

pub(crate) fn name(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain {
        name.to_owned()
    } else {
        let end =
            name.char_indices().nth(MAX_NAME_CHARACTERS).map(|_| name.floor_char_boundary(MAX_NAME_CHARACTERS / 2));
        let shown = end.map_or_else(|| name.to_owned(), |end| format!("{}...", &name[..end]));
        format!("`{}`", shown.replace('`', "``").replace('\n', "\\n"))
    }
}

pub(crate) fn sort_key(key: String, order: SortOrder) -> String {
    let direction = if order.descending { " DESC" } else { "" };
    match (order.nulls_first, order.descending) {
        (true, true) => format!("{key}{direction} NULLS FIRST"),
        (false, false) => format!("{key}{direction} NULLS LAST"),
        _ => format!("{key}{direction}"),
    }
}

pub(crate) fn bounds(offset: u64, limit: Option<u64>) -> String {
    let offset = if offset > 0 { format!(" offset {offset}") } else { String::new() };
    format!("{}{offset}", limit.map(|limit| format!(" limit {limit}")).unwrap_or_default())
}

pub(crate) fn aggregate_call(
    name: &str,
    distinct: bool,
    args: String,
    order: String,
    filter: Option<String>,
) -> String {
    let args = if args.is_empty() { "*".into() } else { args };
    let filter = clause("FILTER", filter.unwrap_or_default());
    format!("{name}({}{args}{}){filter}", if distinct { "DISTINCT " } else { "" }, clause("ORDER BY", order))
}

pub(crate) fn window_call(call: &WindowCall<String>) -> String {
    let args = list(&call.args);
    let ignoring = |ignore_nulls: bool| if ignore_nulls { " IGNORE NULLS" } else { "" };
    match &call.function {
        WindowFunction::RowNumber => "row_number()".into(),
        WindowFunction::Rank => "rank()".into(),
        WindowFunction::DenseRank => "dense_rank()".into(),
        WindowFunction::PercentRank => "percent_rank()".into(),
        WindowFunction::CumeDist => "cume_dist()".into(),
        WindowFunction::Ntile { buckets } => format!("ntile({buckets})"),
        WindowFunction::Offset { rows, ignore_nulls } => {
            format!(
                "{}({args}) by {}{}",
                if *rows < 0 { "lag" } else { "lead" },
                rows.unsigned_abs(),
                ignoring(*ignore_nulls)
            )
        }
        WindowFunction::NthValue { position, ignore_nulls } => {
            format!("nth_value({args}, {position}){} {}", ignoring(*ignore_nulls), frame(&call.frame))
        }
        WindowFunction::Aggregate(function) => {
            format!(
                "{} {}",
                aggregate_call(function.name, false, args, String::new(), call.filter.clone()),
                frame(&call.frame)
            )
        }
    }
}

fn frame(frame: &Frame<String>) -> String {
    let bound = |bound: &FrameBound<String>, unbounded: &str| match bound {
        FrameBound::Unbounded => unbounded.to_owned(),
        FrameBound::Rows(0) => "this row".into(),
        FrameBound::Rows(rows) => format!("row {rows:+}"),
        FrameBound::Peers => "peers".into(),
        FrameBound::Key(key) => format!("key {key}"),
    };
    format!("[{} to {}]", bound(&frame.start, "first"), bound(&frame.end, "last"))
}
