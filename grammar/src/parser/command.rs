//! Statements that set up a session: settings, variables, caches and resources.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl<'a> Parser<'a> {
    pub(super) fn use_database(&mut self) -> Result<StatementKind> {
        self.advance();
        let is_database = !matches!(self.nth(1), End | Semicolon | Dot) && self.eat_database_keyword();
        Ok(StatementKind::Use { name: self.object_name()?, is_database })
    }

    pub(super) fn set(&mut self) -> Result<StatementKind> {
        let start = self.position;
        self.advance();
        let opens_form = !matches!(self.nth(1), Equal | Dot | Colon | End | Semicolon);
        match self.peek() {
            VAR | VARIABLE if opens_form && self.eat_any(&[VAR, VARIABLE]) => self.set_variables(),
            CATALOG if opens_form && self.eat(CATALOG) => Ok(StatementKind::SetCatalog(match self.at_string() {
                true => ObjectName::Parts(vec![Ident { span: self.span(), text: self.string()?.into(), quoted: true }]),
                false => self.object_name()?,
            })),
            ROLE if opens_form => self.not_allowed(start, "SET ROLE"),
            TIME if self.eat_all(&[TIME, ZONE]) => {
                if self.eat(LOCAL) {
                    return Ok(StatementKind::SetTimeZone(None));
                }
                if !self.at_string() && !self.at(INTERVAL) {
                    return Err(self.expected("a time zone"));
                }
                Ok(StatementKind::SetTimeZone(Some(self.suffixed()?)))
            }
            _ => self.set_setting(start),
        }
    }

    fn set_setting(&mut self, start: usize) -> Result<StatementKind> {
        let text = self.rest_of_statement();
        let (key, value) = match text.split_once('=') {
            Some((key, value)) => (key.trim(), Some(unquoted(value.trim()).to_owned())),
            None if text.is_empty() || text == "-v" => return Ok(StatementKind::Set { key: None, value: None }),
            None => (text, None),
        };
        Ok(StatementKind::Set { key: Some(self.setting_key(start, key, "INVALID_SET_SYNTAX")?), value })
    }

    /// Hive's keys may hold hyphens, which Spark takes only in backquotes.
    fn setting_key(&self, start: usize, key: &str, class: &'static str) -> Result<String> {
        let is_plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_.:-".contains(c));
        if is_plain || unquoted(key) != key {
            return Ok(unquoted(key).to_owned());
        }
        self.refuse(start, class, "A key with spaces or special characters must be in backquotes.")
    }

    /// The choices that a widget offers matter only on a screen.
    pub(super) fn widget(&mut self) -> Result<StatementKind> {
        let is_removal = self.advance() == REMOVE;
        self.advance();
        if is_removal {
            return Ok(StatementKind::Widget { name: self.ident()?, default: None });
        }
        self.word()?;
        let name = self.ident()?;
        self.expect(DEFAULT)?;
        let default = Some(self.string()?);
        self.after(&[CHOICES], Self::query)?;
        Ok(StatementKind::Widget { name, default })
    }

    pub(super) fn reset(&mut self) -> Result<StatementKind> {
        let start = self.position;
        self.advance();
        Ok(StatementKind::Reset(match self.rest_of_statement() {
            "" => None,
            key => Some(self.setting_key(start, key, "INVALID_RESET_COMMAND_FORMAT")?),
        }))
    }

    /// The text up to the end of the statement, as it is written.
    pub(super) fn rest_of_statement(&mut self) -> &'a str {
        let start = self.tokens[self.position].start;
        while !self.at_statement_end() {
            self.advance();
        }
        &self.text[start as usize..self.tokens[self.position - 1].end.max(start) as usize]
    }

    pub(super) fn declare_variable(&mut self) -> Result<StatementKind> {
        let start = self.position;
        self.advance();
        let replace = self.eat_all(&[OR, REPLACE]);
        if self.nth(1).is_name() && !matches!(self.nth(1), DEFAULT) && !self.names_type(1) {
            self.eat_any(&[VARIABLE, VAR]);
        }
        let names = self.list(Self::object_name)?;
        let has_type = self.peek().is_name() && !self.at(DEFAULT);
        let data_type = if has_type { Some(self.data_type()?) } else { None };
        let default = if self.eat_any(&[DEFAULT, Equal]) { Some(self.expr()?) } else { None };
        if data_type.is_none() && default.is_none() && self.at_statement_end() {
            let message = "A variable needs a type or a default value.";
            return self.refuse(start, "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED", message);
        }
        Ok(StatementKind::DeclareVariable(Box::new(DeclareVariable { replace, names, data_type, default })))
    }

    /// Whether the word `ahead` is the last of a declaration, and so its type: `DECLARE var INT`.
    fn names_type(&self, ahead: usize) -> bool {
        matches!(self.nth(ahead + 1), End | Semicolon)
    }

    pub(super) fn set_variables(&mut self) -> Result<StatementKind> {
        if !self.at(LeftParen) {
            return Ok(StatementKind::SetVariables(SetVariables::Each(self.list(Self::assignment)?)));
        }
        let names = self.parenthesized_list(Self::name)?;
        self.expect(Equal)?;
        Ok(StatementKind::SetVariables(SetVariables::FromQuery { names, query: self.parenthesized(Self::query)? }))
    }

    pub(super) fn execute_immediate(&mut self) -> Result<StatementKind> {
        self.expect_all(&[EXECUTE, IMMEDIATE])?;
        let sql = self.expr()?;
        let into = self.list_after(&[INTO], Self::name)?;
        let is_wrapped = self.at_all(&[USING, LeftParen])
            && matches!(self.after_parentheses(1), End | Semicolon)
            && !self.starts_query(1);
        let using = if is_wrapped && self.eat(USING) {
            self.parenthesized_list(Self::named_expr)?
        } else {
            self.list_after(&[USING], Self::named_expr)?
        };
        Ok(StatementKind::ExecuteImmediate { sql, into, using })
    }

    pub(super) fn call_procedure(&mut self) -> Result<StatementKind> {
        self.advance();
        Ok(StatementKind::Call { procedure: self.object_name()?, arguments: self.possibly_empty_list(Self::argument)? })
    }

    pub(super) fn cache(&mut self) -> Result<StatementKind> {
        self.advance();
        let lazy = self.eat(LAZY);
        self.expect(TABLE)?;
        let table = self.object_name()?;
        let options = self.after(&[OPTIONS], Self::properties)?.unwrap_or_default();
        let query = if self.eat(AS) || self.starts_query(0) { Some(self.query()?) } else { None };
        Ok(StatementKind::Cache(Box::new(Cache { lazy, table, options, query })))
    }

    pub(super) fn uncache(&mut self) -> Result<StatementKind> {
        self.expect_all(&[UNCACHE, TABLE])?;
        Ok(StatementKind::Uncache { if_exists: self.if_exists(), table: self.object_name()? })
    }

    pub(super) fn refresh(&mut self) -> Result<StatementKind> {
        self.advance();
        let kind = match self.peek() {
            TABLE => ObjectKind::Table,
            FUNCTION => ObjectKind::Function,
            _ if self.at_string() || self.at_statement_end() => return self.string().map(StatementKind::RefreshPath),
            _ => return Ok(StatementKind::RefreshPath(self.rest_of_statement().into())),
        };
        self.advance();
        Ok(StatementKind::Refresh { kind, name: self.object_name()? })
    }

    pub(super) fn resource(&mut self) -> Result<StatementKind> {
        let add = self.advance() == ADD;
        let kind = self.resource_kind()?;
        let mut paths = vec![];
        while self.peek().is_string() {
            paths.push(self.single_string()?.into());
        }
        paths.extend(self.rest_of_statement().split_whitespace().map(String::from));
        Ok(StatementKind::Resource { add, kind, paths })
    }

    pub(super) fn resource_kind(&mut self) -> Result<ResourceKind> {
        let kind = match self.peek() {
            JAR | JARS => ResourceKind::Jar,
            FILE | FILES => ResourceKind::File,
            ARCHIVE | ARCHIVES => ResourceKind::Archive,
            _ => return Err(self.expected("JAR, FILE or ARCHIVE")),
        };
        self.advance();
        Ok(kind)
    }
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('`').and_then(|text| text.strip_suffix('`')).unwrap_or(text)
}
