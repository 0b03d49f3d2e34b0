//! Statements. Each is resolved in full before it changes anything, and changes files before the catalog.

mod columns;
mod listing;
mod setting;
mod view;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, ObjectKind, StatementKind};
use firesteel_types::Settings;

use crate::resolver::{At, Local, Resolver};
use crate::{Host, Outcome};

/// What statements change.
pub(crate) struct Session<'a> {
    pub catalog: &'a mut Catalog,
    pub settings: &'a mut Settings,
    pub host: &'a dyn Host,
    pub locals: Vec<Local>,
}

impl Session<'_> {
    fn resolver(&self) -> Resolver<'_> {
        Resolver { locals: &self.locals, ..Resolver::new(self.catalog, self.settings, self.host) }
    }

    pub fn apply(&mut self, statement: &ast::Statement) -> Result<Outcome> {
        match &statement.kind {
            StatementKind::Query(query) => self.resolver().query(query).map(|rows| Outcome::Query(rows.into_query())),
            StatementKind::Explain { mode, statement } => {
                Ok(Outcome::Explain { mode: *mode, statement: statement.clone() })
            }
            StatementKind::Set { key, value: None } => Ok(Outcome::Query(self.show_settings(key.as_deref()))),
            change => self.change(change).map(|()| Outcome::Done),
        }
        .at(statement.span)
    }

    fn change(&mut self, statement: &StatementKind) -> Result<()> {
        match statement {
            StatementKind::CreateView(view) => self.create_view(view),
            StatementKind::Drop(drop) if drop.kind == ObjectKind::View => self.drop_view(drop),
            StatementKind::Set { key: Some(key), value: Some(value) } => self.set(key, value),
            StatementKind::SetTimeZone(zone) => self.set_time_zone(zone.as_ref()),
            StatementKind::Reset(key) => {
                self.settings.reset(key.as_deref());
                Ok(())
            }
            _ => Err(Error::not_implemented("This statement")),
        }
    }
}
