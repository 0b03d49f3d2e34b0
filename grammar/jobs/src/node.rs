//! A job as a tree of texts, lists and maps. YAML is read into it, and Talend's files are translated into it.

use firesteel_diagnostic::{Error, Result, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    Text(String),
    /// A Java expression that gives the value; `!java` in YAML.
    Java(String),
    List(Vec<Node>),
    /// The keys are texts, and no two are equal.
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn text(text: impl Into<String>, span: Span) -> Self {
        Self { kind: NodeKind::Text(text.into()), span }
    }

    pub fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self { kind: NodeKind::List(items.into_iter().collect()), span }
    }

    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>, span: Span) -> Self {
        let entry = |(key, value): (K, Self)| (Self::text(key, value.span), value);
        Self { kind: NodeKind::Map(entries.into_iter().map(entry).collect()), span }
    }

    /// As it is written, be it text or Java.
    pub fn as_str(&self) -> Result<&str> {
        match &self.kind {
            NodeKind::Text(text) | NodeKind::Java(text) => Ok(text),
            _ => Err(self.invalid("This must be a single value.")),
        }
    }

    /// A single value counts as a list of one.
    pub fn items(&self) -> &[Self] {
        if let NodeKind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    pub fn entries(&self) -> Result<impl Iterator<Item = (&str, &Self, Span)>> {
        let NodeKind::Map(entries) = &self.kind else {
            return Err(self.invalid("This must be a map of keys to values."));
        };
        Ok(entries.iter().filter_map(|(key, value)| Some((key.as_str().ok()?, value, key.span))))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().ok()?.find(|&(name, ..)| name == key).map(|(_, value, _)| value)
    }

    pub fn require(&self, key: &str) -> Result<&Self> {
        self.get(key).ok_or_else(|| self.invalid(format!("`{key}` is missing here.")))
    }

    /// The items of the list under `key`; none if there is no such key.
    pub fn list_at(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub fn word(&self, key: &str) -> Result<Option<&str>> {
        self.get(key).map(Self::as_str).transpose()
    }

    /// The value under `key`, which must be one of `choices` in any letter case. The first is the default.
    pub fn choice(&self, key: &str, choices: &[&'static str]) -> Result<&'static str> {
        let Some(node) = self.get(key) else { return Ok(choices[0]) };
        let word = node.as_str()?;
        let unknown = || node.invalid(format!("`{key}` must be one of: {}.", choices.join(", ")));
        choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(word)).ok_or_else(unknown)
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.choice(key, if default { &["true", "false"] } else { &["false", "true"] })? == "true")
    }

    /// Sets `key` of a map.
    pub fn put(&mut self, key: &str, value: Self) {
        if let NodeKind::Map(entries) = &mut self.kind {
            entries.retain(|(name, _)| name.as_str().ok() != Some(key));
            entries.push((Self::text(key, value.span), value));
        }
    }

    /// Refuses a map that has any other key.
    pub fn allow_only<'a>(&self, keys: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        match self.entries()?.find(|(name, ..)| !keys.clone().any(|key| key == *name)) {
            Some((name, _, span)) => Err(Error::new("INVALID_JOB", format!("There is no key `{name}` here."))
                .with_nearest(name, keys)
                .at(span)),
            None => Ok(()),
        }
    }

    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::new("INVALID_JOB", message).at(self.span)
    }
}
