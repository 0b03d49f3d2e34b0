//! The state that resolving one statement, view or function body carries.

use std::collections::BTreeSet;
use std::sync::Arc;

use firesteel_catalog::{Catalog, Definition, Files, QualifiedName, Variable, Version};
use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_grammar::ast;
use firesteel_physical::Table;
use firesteel_types::Settings;

use crate::Host;
use crate::frame::Frame;
use crate::query::CommonTable;
use crate::scope::Scope;

/// How deep views and SQL functions may refer to each other, as in Spark.
const MAX_DEFINITION_DEPTH: usize = 100;

pub(crate) struct Resolver<'a> {
    pub catalog: &'a Catalog,
    pub settings: &'a Settings,
    pub host: &'a dyn Host,
    /// The variables of the enclosing blocks of a script, innermost last.
    pub locals: &'a [Local],
    /// Set within a view or a SQL function.
    pub definition: Option<&'a Definition>,
    /// The views and functions whose bodies are being resolved, outermost first.
    pub enclosing: Vec<Stored>,
    /// Those of the SQL function whose body this is.
    pub parameters: Scope,
    /// How many frames deep they can be seen: to Spark they are outer references, which reach one level out.
    pub parameter_reach: usize,
    /// One for the clause in hand, after one for each clause that it is a subquery of.
    pub frames: Vec<Frame>,
    /// Innermost last.
    pub common_tables: Vec<CommonTable>,
    /// The `WINDOW` clauses in force, innermost last.
    pub named_windows: Vec<ast::NamedWindow>,
    pub uses: Uses,
    /// Each is opened once for the statement, so that all references read the same files.
    pub opened: Vec<(Files, Arc<dyn Table>)>,
    pub case_sensitive: bool,
}

/// A variable that a block of a script declared, or a column of the row of a `FOR` loop.
#[derive(Clone, Debug)]
pub(crate) struct Local {
    pub label: Option<Arc<str>>,
    pub name: Arc<str>,
    pub variable: Variable,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stored {
    View(QualifiedName),
    Function(QualifiedName),
}

/// What the text refers to, directly or through views and functions.
#[derive(Debug, Default)]
pub(crate) struct Uses {
    pub relations: Vec<(QualifiedName, Version)>,
    /// Temporary views, temporary functions and variables.
    pub temporary_names: BTreeSet<Arc<str>>,
    /// A function that is declared to read tables.
    pub reads_data: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(catalog: &'a Catalog, settings: &'a Settings, host: &'a dyn Host) -> Self {
        Self {
            catalog,
            settings,
            host,
            locals: &[],
            definition: None,
            enclosing: vec![],
            parameters: Scope::default(),
            parameter_reach: 2,
            frames: vec![],
            common_tables: vec![],
            named_windows: vec![],
            uses: Uses::default(),
            opened: vec![],
            case_sensitive: settings.case_sensitive(),
        }
    }

    /// Resolves the body of a view or function, which sees nothing of the query that refers to it.
    pub fn inside<T>(
        &mut self,
        stored: Stored,
        definition: &Definition,
        resolve: impl FnOnce(&mut Resolver<'_>) -> Result<T>,
    ) -> Result<T> {
        self.refuse_cycle(&stored)?;
        let mut inner = Resolver::new(self.catalog, &definition.settings, self.host);
        inner.definition = Some(definition);
        inner.enclosing = self.enclosing.iter().cloned().chain([stored]).collect();
        inner.opened = std::mem::take(&mut self.opened);
        let resolved = recurse(|| resolve(&mut inner))?;
        self.opened = inner.opened;
        self.uses.relations.append(&mut inner.uses.relations);
        Ok(resolved)
    }

    pub fn refuse_cycle(&self, stored: &Stored) -> Result<()> {
        if let Some(first) = self.enclosing.iter().position(|enclosing| enclosing == stored) {
            let names = self.enclosing[first..].iter().chain([stored]);
            let path: Vec<_> = names.map(|(Stored::View(name) | Stored::Function(name))| name.to_string()).collect();
            let (class, kind) = match stored {
                Stored::View(_) => ("RECURSIVE_VIEW", "view"),
                Stored::Function(_) => ("CYCLIC_FUNCTION_REFERENCE", "function"),
            };
            return Err(Error::new(class, format!("The {kind} would refer to itself: {}.", path.join(" -> "))));
        }
        if self.enclosing.len() >= MAX_DEFINITION_DEPTH {
            let message = format!("Views and functions nest more than {MAX_DEFINITION_DEPTH} deep.");
            return Err(Error::new("VIEW_EXCEED_MAX_NESTED_DEPTH", message));
        }
        Ok(())
    }

    /// What a view or function that has just been resolved must remember.
    pub fn definition_at(&self, span: Span) -> Definition {
        Definition {
            database: self.catalog.current_database().clone(),
            settings: self.settings.clone(),
            temporary_names: self.uses.temporary_names.clone(),
            source: span.locate().map(|location| location.source),
        }
    }

    pub fn is_hive(&self) -> bool {
        self.settings.get("firesteel.dialect") == Some("hive")
    }

    pub fn same_name(&self, a: &str, b: &str) -> bool {
        same_name(a, b, self.case_sensitive)
    }
}

pub(crate) fn same_name(a: &str, b: &str, case_sensitive: bool) -> bool {
    match case_sensitive {
        true => a == b,
        false if a.is_ascii() => a.eq_ignore_ascii_case(b),
        false => a.to_lowercase() == b.to_lowercase(),
    }
}

#[cold]
pub(crate) fn refuse<T>(class: &'static str, message: impl Into<String>, span: Span) -> Result<T> {
    Err(Error::new(class, message).at(span))
}

/// Points the error of a result at a span, unless it points somewhere already.
pub(crate) trait At {
    fn at(self, span: Span) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, span: Span) -> Self {
        self.map_err(|error| error.at(span))
    }
}
