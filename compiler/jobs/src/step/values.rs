//! Reading a component's settings.

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Node, NodeKind, parse_yaml};

use super::Step;
use crate::schema::Column;
use crate::sql;

impl Step<'_, '_> {
    pub fn value(&self, key: &str) -> Result<Option<String>> {
        self.settings.get(key).map(|node| self.visit.value(node)).transpose()
    }

    pub fn value_or(&self, key: &str, default: &str) -> Result<String> {
        Ok(self.value(key)?.unwrap_or_else(|| default.into()))
    }

    pub fn required(&self, key: &str) -> Result<String> {
        self.visit.value(self.settings.require(key)?)
    }

    /// Talend writes -1 for no number.
    pub fn count(&self, key: &str) -> Result<Option<u64>> {
        let (Some(node), Some(text)) = (self.settings.get(key), self.value(key)?) else { return Ok(None) };
        match text.trim().parse::<i64>() {
            Ok(count) => Ok(u64::try_from(count).ok()),
            Err(_) if text.is_empty() => Ok(None),
            Err(_) => Err(node.invalid(format!("`{key}` must be a whole number, not `{text}`."))),
        }
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        self.settings.flag(key, false)
    }

    /// The location that `key` names, under the storage configuration if there is one.
    pub fn location(&self, key: &str) -> Result<String> {
        let path = self.required(key)?;
        match self.settings.get("storage").filter(|_| !path.contains("://")) {
            Some(storage) => {
                Ok(format!("{}/{}", crate::components::storage_root(self, storage)?, path.trim_start_matches('/')))
            }
            None if path.is_empty() && self.visit.runs() => {
                Err(self.settings.require(key)?.invalid("The path is empty."))
            }
            None => Ok(self.visit.job.locate(&path)),
        }
    }

    pub fn read_yaml(&mut self, file: &Node) -> Result<Node> {
        let path = self.platform().local_path(&self.visit.job.locate(&self.visit.value(file)?))?;
        let source = self.platform().read(&path).map_err(|error| error.at(file.span))?;
        self.visit.sources.push(source.clone());
        parse_yaml(&source)
    }

    /// The declared columns, which this component cannot do without.
    pub fn declared(&self) -> Result<Vec<Column>> {
        let schema = self
            .schema
            .as_ref()
            .ok_or_else(|| Error::new("INVALID_JOB", format!("{} needs a `schema`.", self.name())))?;
        if schema.is_dynamic {
            return Err(
                Error::not_implemented("A dynamic schema on this component").at(self.settings.require("schema")?.span)
            );
        }
        Ok(schema.columns.clone())
    }

    /// What a column holds when it is given nothing.
    pub fn default_of(&self, column: &Column) -> Result<String> {
        match &column.default {
            Some(java @ Node { kind: NodeKind::Java(_), .. }) => self.java().expr(java)?.assigned_to(column, java.span),
            Some(text) => Ok(column.parse(&sql::string(&self.visit.value(text)?), true)),
            None => Ok(sql::cast(if column.is_primitive() { "0" } else { "NULL" }, &column.data_type)),
        }
    }
}
