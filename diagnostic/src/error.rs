//! The one error type: Spark's error class, a sentence, and the place.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Location, Span};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, so that a `Result` costs little on the path where nothing fails.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    class: &'static str,
    message: String,
    location: Option<Location>,
    help: Option<String>,
}

impl Error {
    /// `class` is Spark's error class where Spark has one, with its subclass after a dot.
    #[cold]
    pub fn new(class: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details { class, message: message.into(), location: None, help: None }))
    }

    /// `feature` is valid in Spark but not built here. It is a noun phrase, such as "MERGE INTO".
    #[cold]
    pub fn not_implemented(feature: impl fmt::Display) -> Self {
        Self::new("NOT_IMPLEMENTED", format!("{feature} is not implemented."))
    }

    /// A bug of ours.
    #[cold]
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new("INTERNAL_ERROR", message.to_string())
    }

    /// Points the error at `span`, unless it already points somewhere: the innermost place is the most exact.
    pub fn at(mut self, span: Span) -> Self {
        if self.0.location.is_none() {
            self.0.location = span.locate();
        }
        self
    }

    /// The same fault, where Spark reports it under another class.
    pub fn with_class(mut self, class: &'static str) -> Self {
        self.0.class = class;
        self
    }

    /// Adds what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the candidate nearest to a misspelt `name`, if one is near.
    pub fn with_nearest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(candidate) => self.with_help(format!("Did you mean `{candidate}`?")),
            None => self,
        }
    }

    pub fn class(&self) -> &'static str {
        self.0.class
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The error for a person: class, message, file, line and the underlined source.
    pub fn render(&self, colour: bool) -> String {
        self.render_at(Level::ERROR, colour)
    }

    pub fn render_as_warning(&self, colour: bool) -> String {
        self.render_at(Level::WARNING, colour)
    }

    fn render_at(&self, level: Level<'_>, colour: bool) -> String {
        let mut report = Group::with_title(level.primary_title(self.message()).id(self.class()));
        if let Some(Location { source, bytes }) = self.location() {
            let underline = AnnotationKind::Primary.span(bytes.clone());
            report = report.element(Snippet::source(source.text()).path(source.name()).annotation(underline));
        }
        if let Some(help) = self.help() {
            report = report.element(Level::HELP.message(help));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[report])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same as `Display`, because this is what `main` prints when it returns the error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The candidate that `name` is most likely a misspelling of, ignoring case.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let furthest = name.chars().count().div_ceil(2);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= furthest)
        .min()
        .map(|(_, candidate)| candidate)
}
