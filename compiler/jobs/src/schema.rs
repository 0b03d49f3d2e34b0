//! Declared columns, and moving values between them and text.

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Node, NodeKind};
use firesteel_types::{DataType, Field, Settings};

use crate::sql;

/// Stands for whatever other columns there are.
const DYNAMIC: &str = "dynamic";
/// Talend's, for a date column without one.
const DEFAULT_PATTERN: &str = "dd-MM-yyyy";

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub data_type: DataType,
    pub nullable: bool,
    /// How a date is written as text: a `SimpleDateFormat` pattern.
    pub pattern: Option<String>,
    pub default: Option<Node>,
    pub length: Option<u32>,
    /// A decimal that, like Java's, has no fixed number of digits after its point.
    pub is_unscaled: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub columns: Vec<Column>,
    /// Columns that it does not name pass through.
    pub is_dynamic: bool,
}

impl Schema {
    /// Either `id INT, name STRING`, with a last `*` if it is dynamic, or a list with a map for each column.
    pub fn read(node: &Node, settings: &Settings) -> Result<Self> {
        let mut schema = Self::default();
        if let NodeKind::Text(text) = &node.kind {
            let declared = text.trim_end().strip_suffix('*').map(|rest| rest.trim_end().trim_end_matches(','));
            schema.is_dynamic = declared.is_some();
            match declared.unwrap_or(text) {
                "" => {}
                text => match read_type(text, node, settings)? {
                    DataType::Struct(fields) => schema.columns = fields.iter().map(Column::from).collect(),
                    _ => return Err(node.invalid("A schema lists names and types, as in `id INT, name STRING`.")),
                },
            }
        } else {
            for column in node.items() {
                match column.require("type")?.as_str()?.eq_ignore_ascii_case(DYNAMIC) {
                    true => schema.is_dynamic = true,
                    false => schema.columns.push(Column::read(column, settings)?),
                }
            }
        }
        let mut names = std::collections::BTreeSet::new();
        match schema.columns.iter().find(|column| !names.insert(column.name.to_lowercase())) {
            Some(column) => {
                Err(Error::new("COLUMN_ALREADY_EXISTS", format!("The schema has two columns named `{}`.", column.name))
                    .at(node.span))
            }
            None => Ok(schema),
        }
    }
}

pub(crate) fn read_type(text: &str, node: &Node, settings: &Settings) -> Result<DataType> {
    firesteel_resolve::data_type(&firesteel_grammar::parse_type(text, node.span)?, settings)
}

/// The column of that name; failing that, of that name in another case.
pub(crate) fn find<'a>(columns: &'a [Column], name: &str) -> Option<&'a Column> {
    columns
        .iter()
        .find(|column| column.name == name)
        .or_else(|| columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
}

pub(crate) fn names(columns: &[Column]) -> String {
    sql::list(columns.iter().map(Column::sql))
}

impl From<&Field> for Column {
    fn from(field: &Field) -> Self {
        let (name, data_type) = (field.name.to_string(), field.data_type.clone());
        Self {
            name,
            data_type,
            nullable: field.nullable,
            pattern: None,
            default: None,
            length: None,
            is_unscaled: false,
        }
    }
}

impl Column {
    pub const KEYS: [&str; 6] = ["name", "type", "nullable", "pattern", "default", "length"];
    /// What `BigDecimal` without a precision is held as.
    pub const UNSCALED: DataType = DataType::decimal(28, 10);

    pub fn read(node: &Node, settings: &Settings) -> Result<Self> {
        node.allow_only(Self::KEYS.into_iter().chain(["expression"]))?;
        let written = node.require("type")?;
        let is_unscaled = written.as_str()? == "BigDecimal";
        let length = node
            .get("length")
            .map(|length| length.as_str()?.parse().map_err(|_| length.invalid("A length is a whole number.")));
        Ok(Self {
            name: node.require("name")?.as_str()?.into(),
            data_type: if is_unscaled { Self::UNSCALED } else { read_type(written.as_str()?, written, settings)? },
            nullable: node.flag("nullable", true)?,
            pattern: node.word("pattern")?.map(String::from),
            default: node.get("default").cloned(),
            length: length.transpose()?,
            is_unscaled,
        })
    }

    pub fn sql(&self) -> String {
        sql::name(&self.name)
    }

    /// In Java such a column cannot be null, and starts as zero.
    pub fn is_primitive(&self) -> bool {
        !self.nullable
            && (self.data_type.is_integral() || self.data_type.is_floating() || self.data_type == DataType::Boolean)
    }

    /// `value`, which has this column's type, as text; null stays null.
    pub fn format(&self, value: &str) -> String {
        match (&self.data_type, &self.pattern) {
            (DataType::String, _) => value.into(),
            (data_type, Some(pattern)) if data_type.is_datetime() => {
                format!("date_format({value}, {})", sql::string(pattern))
            }
            _ if self.is_unscaled => format!(r"regexp_replace(CAST({value} AS STRING), r'\.?0+$', '')"),
            _ => format!("CAST({value} AS STRING)"),
        }
    }

    /// The value that `text` spells, or null. Unless `strict`, a date's fields roll over, as Java's do by default.
    pub fn parse(&self, text: &str, strict: bool) -> String {
        match (&self.data_type, &self.pattern) {
            (DataType::String, _) => text.into(),
            (DataType::Boolean, _) => format!("(lower({text}) IN ('true', '1'))"),
            (data_type, Some(pattern)) if data_type.is_datetime() => {
                let function = if strict { "try_to_timestamp" } else { "lenient_timestamp" };
                sql::cast(&format!("{function}({text}, {})", sql::string(pattern)), data_type)
            }
            (data_type, _) => format!("try_cast({text} AS {})", data_type.sql()),
        }
    }

    pub fn talend_pattern(written: &str) -> &str {
        Some(written.trim().trim_matches('"')).filter(|pattern| !pattern.is_empty()).unwrap_or(DEFAULT_PATTERN)
    }
}
