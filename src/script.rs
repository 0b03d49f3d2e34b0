//! Scripts, and running them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_diagnostic::{Error, Result, Source};
use firesteel_grammar::ast::{Statement, StatementKind};
use firesteel_grammar::{StatementText, split};
use firesteel_types::Settings;

use crate::engine::guarded;
use crate::variables::parse;
use crate::{Rows, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Dialect {
    Spark,
    /// ANSI mode is off, and an overwrite replaces only the partitions that it produces.
    Hive,
}

impl Dialect {
    pub(crate) const KEY: &str = "firesteel.dialect";

    /// Leaves alone what was set on purpose.
    pub(crate) fn apply(self, settings: &mut Settings) {
        if settings.get(Self::KEY).is_none() {
            settings.set(Self::KEY, if self == Self::Hive { "hive" } else { "spark" });
            if self == Self::Hive && settings.get(Settings::ANSI).is_none() {
                settings.set(Settings::ANSI, "false");
            }
        }
    }
}

/// Statements separated by semicolons.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) source: Arc<Source>,
    path: Option<PathBuf>,
}

impl Script {
    /// `name` is what errors call the text.
    pub fn new(name: &str, text: &str) -> Self {
        Self { source: Source::new(name, text), path: None }
    }

    /// Reads a file of UTF-8, or of UTF-16 with a byte order mark. One named `.hql` is in Hive's dialect.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path)
            .map_err(|cause| Error::new("PATH_NOT_FOUND", format!("Cannot read {}: {cause}.", path.display())))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        let source = Source::new(path.to_string_lossy(), text);
        match source.text().find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
            Some(at) => Err(Error::new("MALFORMED_CHARACTER_CODING", "The script is not UTF-8 text.")
                .at(source.span(at..at + 1))
                .with_help("Save it as UTF-8.")),
            None => Ok(Self { source, path: Some(path.to_owned()) }),
        }
    }

    /// Whether the last statement still lacks its semicolon.
    pub fn is_unfinished(&self) -> bool {
        // Whatever is put after a finished script starts another statement. After an unfinished one, a word or a closing
        // mark does not.
        let count = self.statements().len();
        ["word", "'", "\"", "`", "*/"]
            .iter()
            .any(|more| split(&Source::new("", format!("{}\n{more}", self.source.text()))).len() <= count)
    }

    pub(crate) fn statements(&self) -> Vec<StatementText<'_>> {
        split(&self.source)
    }

    pub(crate) fn apply_dialect(&self, settings: &mut Settings) {
        if self.path.as_deref().and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case("hql"))
        {
            Dialect::Hive.apply(settings);
        }
    }

    /// Parses each statement under the settings that the `SET` statements before it leave.
    fn syntax_errors(&self, mut settings: Settings) -> Vec<Error> {
        let mut errors = Vec::new();
        for text in self.statements() {
            match guarded(|| parse(&text, &settings)) {
                Ok(statement) => apply_setting(&statement, &mut settings),
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}

/// Follows `SET` and `RESET` far enough to parse what comes after them.
pub(crate) fn apply_setting(statement: &Statement, settings: &mut Settings) {
    match &statement.kind {
        StatementKind::Set { key: Some(key), value: Some(value) } => settings.set(key, value),
        StatementKind::Reset(Some(key)) => settings.unset(key),
        _ => {}
    }
}

impl Session {
    /// Runs a script's statements in order, and gives `take` the rows of each that has any.
    ///
    /// Nothing runs if there are syntax errors or variables without a value, and then all of those are returned.
    /// Otherwise the first error ends the script.
    pub fn run(&self, script: &Script, mut take: impl FnMut(Rows) -> Result<()>) -> Result<(), Vec<Error>> {
        script.apply_dialect(&mut self.state().settings);
        script.path.iter().for_each(|path| self.engine.places.protect_script(path));
        let errors = script.syntax_errors(self.state().settings.clone());
        if !errors.is_empty() {
            return Err(errors);
        }
        for text in script.statements() {
            let rows =
                self.execute(&text, &script.source).and_then(|frame| frame.map(|frame| frame.collect()).transpose());
            rows.map_err(|error| error.at(text.span()))
                .and_then(|rows| rows.map_or(Ok(()), &mut take))
                .map_err(|error| vec![error])?;
        }
        Ok(())
    }
}
