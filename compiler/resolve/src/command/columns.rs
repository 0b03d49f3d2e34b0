//! Declared columns, options and properties.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_catalog::Column;
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast;
use firesteel_logical::Expr;
use firesteel_types::{DataType, Field, Value};

use crate::resolver::{Resolver, refuse};
use crate::types::{data_type, has_length};

pub(super) fn refuse_collation(name: Option<&ast::Ident>) -> Result<()> {
    match name.filter(|name| !name.is("UTF8_BINARY")) {
        Some(name) => Err(Error::not_implemented("DEFAULT COLLATION").at(name.span)),
        None => Ok(()),
    }
}

impl Resolver<'_> {
    pub(super) fn declared_column(&mut self, written: &ast::ColumnDefinition) -> Result<Column> {
        let name = &written.name[written.name.len() - 1];
        if written.generated.is_some() || !written.constraints.is_empty() {
            let message = "A table of files can have neither generated columns nor constraints.";
            return refuse("UNSUPPORTED_FEATURE.TABLE_OPERATION", message, name.span);
        }
        // Nothing stops a file from holding nulls, so Spark ignores NOT NULL on these tables.
        let field = Field::new(name.text.clone(), data_type(&written.data_type, self.settings)?.as_nullable(), true);
        if let Some(default) = &written.default {
            self.default_value(default, &field.data_type)?;
        }
        let declared = Some(&written.data_type).filter(|declared| has_length(declared)).cloned();
        Ok(Column { field, declared, default: written.default.clone(), comment: written.comment.clone() })
    }

    pub(super) fn declared_columns(&mut self, written: &[ast::ColumnDefinition]) -> Result<Vec<Column>> {
        written.iter().map(|column| self.declared_column(column)).collect()
    }

    pub(super) fn default_value(&mut self, written: &ast::Expr, to: &DataType) -> Result<Expr> {
        let invalid = |class, error: Error| Error::new(class, error.message()).at(written.span);
        let value = self.standalone(written).map_err(|error| match error.class() {
            class if class.starts_with("UNRESOLVED") => invalid("INVALID_DEFAULT_VALUE.UNRESOLVED_EXPRESSION", error),
            _ => error,
        })?;
        if value.expr.has_subquery() {
            return refuse(
                "INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION",
                "A default cannot hold a subquery.",
                written.span,
            );
        }
        self.cast(value.expr, to, CastMode::Store).map_err(|error| invalid("INVALID_DEFAULT_VALUE.DATA_TYPE", error))
    }

    pub(super) fn refuse_repeated_columns(&self, columns: &[Column]) -> Result<()> {
        let mut seen = BTreeSet::new();
        let key = |name: &str| if self.case_sensitive { name.to_owned() } else { name.to_lowercase() };
        match columns.iter().map(|column| &column.field.name).find(|name| !seen.insert(key(name))) {
            Some(name) => Err(Error::new("COLUMN_ALREADY_EXISTS", format!("There are two columns `{name}`."))),
            None => Ok(()),
        }
    }

    pub(super) fn properties(&mut self, written: &[ast::Property]) -> Result<BTreeMap<String, String>> {
        written.iter().map(|property| Ok((property.key.clone(), self.property_value(property)?))).collect()
    }

    /// With keys in lower case.
    pub fn options(&mut self, written: &[ast::Property]) -> Result<BTreeMap<String, String>> {
        Ok(self.properties(written)?.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect())
    }

    fn property_value(&mut self, property: &ast::Property) -> Result<String> {
        if let Some(written) = &property.value
            && let value = self.standalone(written)?.expr
            && value.is_foldable()
            && let Value::String(text) = self.cast(value, &DataType::String, CastMode::Explicit)?.evaluate()?
        {
            return Ok(text.to_string());
        }
        refuse(
            "INVALID_SQL_SYNTAX.OPTION_IS_INVALID",
            format!("`{}` needs a constant value.", property.key),
            property.span,
        )
    }
}
