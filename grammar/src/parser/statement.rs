//! Tells statements apart by their first words.

use firesteel_diagnostic::{Error, Result, nearest};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

/// First words of the statements of Hive and other engines that Spark knows of and refuses.
const FOREIGN_STATEMENTS: &[&str] =
    &["GRANT", "REVOKE", "EXPORT", "IMPORT", "LOCK", "UNLOCK", "START", "COMMIT", "ROLLBACK", "DFS"];
const DELTA_STATEMENTS: &[&str] = &["APPLY", "COPY", "OPTIMIZE", "RESTORE", "VACUUM"];
const COMMON_STATEMENTS: &[&str] =
    &["SELECT", "WITH", "INSERT", "CREATE", "DROP", "ALTER", "DESCRIBE", "EXPLAIN", "SHOW"];

impl Parser<'_> {
    pub fn whole_statement(self) -> Result<Statement> {
        self.whole(|parser| if parser.at(BEGIN) { parser.block_statement() } else { parser.statement() })
    }

    pub(super) fn statement(&mut self) -> Result<Statement> {
        let start = self.position;
        let kind = self.nested(Self::statement_kind)?;
        Ok(Statement { kind, span: self.span_from(start) })
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        match self.peek() {
            SELECT | VALUES | TABLE | LeftParen | MAP | REDUCE => self.query().map(StatementKind::Query),
            WITH | FROM | INSERT | UPDATE | DELETE | MERGE => self.query_or_modification(),
            LOAD => self.load_data(),
            TRUNCATE => self.truncate(),
            CREATE | REMOVE if self.nth(1) == WIDGET => self.widget(),
            CREATE | REPLACE => self.create(),
            ALTER => self.alter(),
            DROP => self.drop(),
            COMMENT => self.comment(),
            MSCK | REPAIR => self.repair(),
            ANALYZE => self.analyze(),
            DECLARE => self.declare_variable(),
            EXECUTE => self.execute_immediate(),
            CALL => self.call_procedure(),
            USE => self.use_database(),
            SET => self.set(),
            RESET => self.reset(),
            CACHE => self.cache(),
            UNCACHE => self.uncache(),
            CLEAR => self.expect_all(&[CLEAR, CACHE]).map(|()| StatementKind::ClearCache),
            REFRESH => self.refresh(),
            ADD | LIST => self.resource(),
            EXPLAIN => self.explain(),
            SHOW => self.show().map(StatementKind::Show),
            DESC | DESCRIBE => self.describe().map(StatementKind::Describe),
            _ => Err(self.unknown_statement()),
        }
    }

    fn unknown_statement(&self) -> Error {
        let word = self.token_text().to_uppercase();
        if DELTA_STATEMENTS.contains(&word.as_str()) {
            return Error::not_implemented(format!("{word}, which needs a Delta table,")).at(self.span());
        }
        if FOREIGN_STATEMENTS.contains(&word.as_str()) {
            return Error::new("INVALID_STATEMENT_OR_CLAUSE", format!("Spark has no {word} statement."))
                .at(self.span());
        }
        match nearest(&word, COMMON_STATEMENTS.iter().copied()) {
            Some(keyword) => self.expected("a statement").with_help(format!("Did you mean {keyword}?")),
            None => self.expected("a statement"),
        }
    }

    pub(super) fn if_exists(&mut self) -> bool {
        self.eat_all(&[IF, EXISTS])
    }

    pub(super) fn if_not_exists(&mut self) -> Result<bool> {
        Ok(matches!(self.nth(1), NOT | Bang) && self.nth(2) == EXISTS && self.eat(IF) && self.eat_not(&[EXISTS])?)
    }

    pub(super) fn eat_database_keyword(&mut self) -> bool {
        self.eat_any(&[DATABASE, SCHEMA, NAMESPACE])
    }
}
