//! The parameters and columns of one of Talend's components.

use std::cell::RefCell;
use std::collections::BTreeSet;

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Element, Node, NodeKind};

use crate::kind::{Form, Property};
use crate::schema::Column;

/// Studio's own bookkeeping, which any component may have switched on.
const BOOKKEEPING: [&str; 12] = [
    "ACTIVATE",
    "START",
    "STARTABLE",
    "SUBTREE_START",
    "END_OF_FLOW",
    "UPDATE_COMPONENTS",
    "INFORMATION",
    "REPOSITORY_ALLOW_AUTO_SWITCH",
    "PARALLELIZE",
    "PARALLELIZE_KEEP_EMPTY",
    "DUMMY",
    "MONITOR_CONNECTION",
];

pub(crate) struct Parameters<'a> {
    pub element: &'a Element,
    pub is_standard: bool,
    /// The names that have been asked for.
    read: RefCell<BTreeSet<String>>,
}

/// One row of a table: each cell under its column's name.
pub(crate) type Row<'a> = Vec<(&'a str, &'a Node)>;

impl<'a> Parameters<'a> {
    pub fn new(element: &'a Element, is_standard: bool) -> Self {
        Self { element, is_standard, read: RefCell::default() }
    }

    fn find(&self, name: &str) -> Option<&'a Element> {
        self.read.borrow_mut().insert(name.into());
        self.element.named("elementParameter").find(|parameter| parameter.text("name") == name)
    }

    /// `None` if it is absent or empty.
    pub fn node(&self, name: &str) -> Option<&'a Node> {
        self.find(name).filter(|parameter| !parameter.text("value").is_empty())?.attribute("value")
    }

    pub fn text(&self, name: &str) -> &'a str {
        self.find(name).map_or("", |parameter| parameter.text("value"))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    pub fn is_active(&self) -> bool {
        self.text("ACTIVATE") != "false"
    }

    /// The cells come in one list, and a row starts wherever the first column comes again.
    pub fn table(&self, name: &str) -> Vec<Row<'a>> {
        let mut rows: Vec<Row<'a>> = Vec::new();
        for cell in self.find(name).into_iter().flat_map(|table| table.named("elementValue")) {
            let column = cell.text("elementRef");
            let is_first = self
                .find(name)
                .and_then(|table| table.children.first())
                .is_some_and(|first| first.text("elementRef") == column);
            rows.extend(is_first.then(Vec::new));
            rows.last_mut()
                .into_iter()
                .for_each(|row| row.extend(cell.attribute("value").map(|value| (column, value))));
        }
        rows
    }

    pub fn translate<'p>(&self, properties: impl Iterator<Item = &'p Property>, component: &mut Node) -> Result<()> {
        for property in properties.filter(|property| property.switch.is_empty() || self.is_on(property.switch)) {
            let mut names = property.talend.split('|').filter(|name| !name.is_empty());
            let value = match property.form {
                Form::Rows(_) | Form::Words(_) => names
                    .map(|name| self.table(name))
                    .find(|rows| !rows.is_empty())
                    .map(|rows| self.rows(&rows, property.form)),
                form => names.find_map(|name| self.node(name)).map(|value| cell(value, form)),
            };
            if let Some(value) = value.or_else(|| Some(Node::text(property.talend_default?, self.element.span))) {
                component.put(property.key, value);
            }
        }
        Ok(())
    }

    fn rows(&self, rows: &[Row<'a>], form: Form) -> Node {
        let translate = |row: &Row<'a>| match form {
            Form::Rows(columns) => {
                let entry = |column: &Property| {
                    Some((column.key, cell(column.talend.split('|').find_map(|name| cell_of(row, name))?, column.form)))
                };
                Some(Node::map(columns.iter().filter_map(entry), row.first()?.1.span))
            }
            Form::Words(switch)
                if cell_of(row, switch).is_some_and(|cell| cell.as_str().is_ok_and(|text| text == "false")) =>
            {
                None
            }
            _ => Some(row.first()?.1.clone()),
        };
        Node::list(rows.iter().filter_map(translate), self.element.span)
    }

    /// The switches that are on, and that nothing has read.
    pub fn unread_switches(&self, harmless: &'static [&'static str]) -> impl Iterator<Item = &'a str> {
        let switches = self.element.named("elementParameter").filter(|parameter| parameter.text("value") == "true");
        let is_known = |name: &str| {
            BOOKKEEPING.contains(&name)
                || harmless.contains(&name)
                || name.contains(':')
                || self.read.borrow().contains(name)
        };
        switches.map(|parameter| parameter.text("name")).filter(|name| !is_known(name)).collect::<Vec<_>>().into_iter()
    }

    pub fn refusal(&self, name: &str, owner: &str) -> Error {
        let span = self
            .find(name)
            .and_then(|parameter| parameter.attribute("name"))
            .map_or(self.element.span, |name| name.span);
        Error::not_implemented(format_args!("The setting {name} of {owner}")).at(span)
    }

    /// Refuses a parameter that has any other value than these.
    pub fn allow(&self, name: &str, values: &[&str]) -> Result<()> {
        let value = self.text(name);
        if value.is_empty() || values.contains(&value) {
            Ok(())
        } else {
            Err(self.refusal(name, &format!("{} as {value}", self.element.text("componentName"))))
        }
    }
}

fn cell_of<'a>(row: &Row<'a>, column: &str) -> Option<&'a Node> {
    row.iter()
        .find(|(name, cell)| *name == column && cell.as_str().is_ok_and(|text| !text.is_empty()))
        .map(|(_, cell)| *cell)
}

fn cell(value: &Node, form: Form) -> Node {
    if matches!(form, Form::Value) { java(value) } else { value.clone() }
}

/// Three quote marks are not Java, and mean one.
pub(crate) fn java(value: &Node) -> Node {
    match value.as_str().unwrap_or_default() {
        "\"\"\"" => Node::text("\"", value.span),
        code => Node { kind: NodeKind::Java(code.into()), span: value.span },
    }
}

pub(crate) fn sql_type(talend: &str) -> Option<&'static str> {
    Some(match talend.trim_start_matches("id_") {
        "String" | "Character" | "" => "STRING",
        "Boolean" => "BOOLEAN",
        "Byte" => "TINYINT",
        "Short" => "SMALLINT",
        "Integer" => "INT",
        "Long" => "BIGINT",
        "Float" => "FLOAT",
        "Double" => "DOUBLE",
        "BigDecimal" => "BigDecimal",
        "Date" => "TIMESTAMP",
        "byte[]" => "BINARY",
        "List" => "ARRAY<STRING>",
        "Dynamic" => "dynamic",
        _ => return None,
    })
}

/// A schema's column, or an entry of one of tMap's tables.
pub(crate) fn column(element: &Element) -> Result<Node> {
    let (kind, text) = (element.text("type"), |text: &str| Node::text(text, element.span));
    let data_type = sql_type(kind)
        .ok_or_else(|| Error::not_implemented(format_args!("The column type {kind}")).at(element.span))?;
    let number = |name: &str| element.text(name).parse::<u32>().ok();
    let data_type = match (data_type, number("precision")) {
        ("BigDecimal", Some(scale @ 1..=18)) => format!("DECIMAL({},{scale})", 18 + scale),
        _ => data_type.into(),
    };
    let mut column = Node::map([("name", text(element.text("name"))), ("type", text(&data_type))], element.span);
    // An absent attribute is `false` in a mapper's table, whose files leave defaults out, and `true` in a schema.
    if element.text("nullable") == "false" || element.name == "mapperTableEntries" && element.text("nullable") != "true"
    {
        column.put("nullable", text("false"));
    }
    let present = |name: &str| element.attribute(name).filter(|_| !element.text(name).trim().is_empty());
    let optional = [
        ("pattern", (kind == "id_Date").then(|| text(Column::talend_pattern(element.text("pattern"))))),
        ("length", number("length").filter(|&length| length > 0).map(|length| text(&length.to_string()))),
        ("default", present("defaultValue").map(java)),
        ("expression", present("expression").cloned()),
    ];
    optional.into_iter().filter_map(|(key, value)| Some((key, value?))).for_each(|(key, value)| column.put(key, value));
    Ok(column)
}
