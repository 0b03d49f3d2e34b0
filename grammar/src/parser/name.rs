//! Names and aliases.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::{Ident, Name, ObjectName, TableAlias};
use crate::token::Kind::{self, *};

impl Parser<'_> {
    /// A name of one part.
    pub(super) fn ident(&mut self) -> Result<Ident> {
        let start = self.position;
        let ident = if self.at_literal_identifier_clause() {
            let mut parts = self.literal_identifier_clause()?;
            if parts.len() > 1 {
                return self.refuse(start, "IDENTIFIER_TOO_MANY_NAME_PARTS", "This name must have only one part.");
            }
            parts.remove(0)
        } else {
            self.word()?
        };
        self.refuse_hyphen(start)?;
        Ok(ident)
    }

    /// One token as a name.
    #[inline]
    pub(super) fn word(&mut self) -> Result<Ident> {
        let (text, span) = (self.token_text(), self.span());
        let ident = match self.peek() {
            Backquoted if text.starts_with('\\') => Ident { text: text[2..text.len() - 2].into(), quoted: true, span },
            Backquoted => {
                let (quote, inner) = (&text[..1], &text[1..text.len() - 1]);
                Ident { text: inner.replace(&quote.repeat(2), quote).into(), quoted: true, span }
            }
            kind if kind.is_name() => Ident::new(text, span),
            _ => return Err(self.expected("a name")),
        };
        self.position += 1;
        Ok(ident)
    }

    fn refuse_hyphen(&mut self, start: usize) -> Result<()> {
        if self.at(Minus) && self.nth(1).is_name() {
            self.position += 2;
            return self.refuse(start, "INVALID_IDENTIFIER", "A name with a hyphen must be in backquotes.");
        }
        Ok(())
    }

    pub fn name(&mut self) -> Result<Name> {
        let start = self.position;
        let name = self.dotted_name()?;
        self.refuse_hyphen(start)?;
        Ok(name)
    }

    /// Stops before `.*`.
    #[inline]
    pub(super) fn dotted_name(&mut self) -> Result<Name> {
        let mut parts = Vec::with_capacity(if self.nth(1) == Dot { 2 } else { 1 });
        loop {
            if self.at_literal_identifier_clause() {
                parts.extend(self.literal_identifier_clause()?);
            } else {
                parts.push(self.word()?);
            }
            if !(self.at(Dot) && self.nth(1).is_name()) {
                return Ok(parts);
            }
            self.position += 1;
        }
    }

    pub(super) fn object_name(&mut self) -> Result<ObjectName> {
        if self.at_computed_identifier_clause() {
            self.advance();
            return Ok(ObjectName::Computed(Box::new(self.parenthesized(Self::expr)?)));
        }
        self.name().map(ObjectName::Parts)
    }

    pub(super) fn at_computed_identifier_clause(&self) -> bool {
        self.at_all(&[IDENTIFIER, LeftParen]) && !self.at_literal_identifier_clause()
    }

    /// `IDENTIFIER('text')`, which may stand wherever a name does.
    #[inline]
    fn at_literal_identifier_clause(&self) -> bool {
        self.at_all(&[IDENTIFIER, LeftParen]) && !self.options.whole_identifier_clauses && {
            let length = self.string_length(2);
            let is_known = self.parameters.is_some() || (2..2 + length).all(|ahead| self.nth(ahead).is_string());
            length > 0 && is_known && self.nth(2 + length) == RightParen
        }
    }

    fn literal_identifier_clause(&mut self) -> Result<Name> {
        let start = self.position;
        self.advance();
        let text = self.parenthesized(Self::string)?;
        let parts = self.nested(|parser| crate::parse_name(&text, parser.span_from(start)))?;
        Ok(parts.into_iter().map(|part| Ident { quoted: true, ..part }).collect())
    }

    pub(super) fn ident_list(&mut self) -> Result<Vec<Ident>> {
        self.parenthesized_list(Self::ident)
    }

    /// Whether a parenthesized list of plain names comes next, as opposed to a query or expressions.
    pub(super) fn at_ident_list(&self) -> bool {
        self.at(LeftParen)
            && self.nth(1).is_name()
            && (matches!(self.nth(2), Comma | RightParen) || self.nth(1) == IDENTIFIER)
    }

    /// The alias of an expression, with or without `AS`.
    #[inline]
    pub(super) fn column_alias(&mut self) -> Result<Option<Ident>> {
        if self.at(AS) && self.nth(1).is_name() {
            self.advance();
        } else if !self.peek().is_name() || self.at_clause() {
            return Ok(None);
        }
        self.ident().map(Some)
    }

    pub(super) fn table_alias(&mut self) -> Result<Option<TableAlias>> {
        let has_as = self.at(AS) && self.nth(1).is_name();
        if is_never_table_alias(self.nth(usize::from(has_as))) || !has_as && !self.at_bare_table_alias() {
            return Ok(None);
        }
        // In `AS (a, b)`, the word `AS` is itself the alias.
        self.position += usize::from(has_as);
        let name = self.ident()?;
        let columns = if self.at_ident_list() { self.ident_list()? } else { vec![] };
        Ok(Some(TableAlias { name, columns }))
    }

    pub(super) fn at_bare_table_alias(&self) -> bool {
        match self.peek() {
            PIVOT | UNPIVOT => !matches!(self.nth(1), LeftParen | INCLUDE | EXCLUDE),
            TABLESAMPLE => self.nth(1) != LeftParen,
            SET | WHEN => ends_item(self.nth(1)),
            kind => kind.is_name() && !is_never_table_alias(kind) && !self.at_clause(),
        }
    }

    /// Whether the current keyword opens a clause, rather than being an alias that is spelt like one.
    pub(super) fn at_clause(&self) -> bool {
        let next = self.nth(1);
        match self.peek() {
            GROUP | ORDER | CLUSTER | DISTRIBUTE | SORT => next == BY,
            LATERAL => next == VIEW,
            WINDOW => next.is_name() && (self.nth(2) == AS || next == IDENTIFIER),
            INSERT => matches!(next, INTO | OVERWRITE),
            FOR => next.is_name() && next != FROM || next == LeftParen,
            FROM | WHERE | HAVING | QUALIFY | LIMIT | OFFSET | SELECT | DO | USING => !ends_item(next) && next != FROM,
            UNION | EXCEPT | INTERSECT | MINUS => !ends_item(next),
            _ => false,
        }
    }
}

pub(super) fn ends_item(kind: Kind) -> bool {
    matches!(kind, Comma | RightParen | Semicolon | End)
}

fn is_never_table_alias(kind: Kind) -> bool {
    let joins = matches!(kind, ANTI | CROSS | FULL | INNER | JOIN | LATERAL | LEFT | NATURAL | RIGHT | SEMI);
    joins || matches!(kind, ON | USING | UNION | EXCEPT | INTERSECT | MINUS)
}
