//! How a type of component is declared. Reading YAML, translating Talend's files, the JSON Schema and the manual all
//! derive from this.

use firesteel_diagnostic::Result;
use firesteel_job_grammar::Node;

use crate::step::Step;
use crate::talend::Parameters;

pub(crate) struct Kind {
    /// Talend's names for it.
    pub names: &'static [&'static str],
    pub doc: &'static str,
    /// The least and the most.
    pub inputs: (usize, usize),
    /// Those beside the main one.
    pub outputs: &'static [&'static str],
    pub properties: &'static [Property],
    /// Talend's switches that change no row. Any other that is on, and that no property reads, is refused.
    pub harmless: &'static [&'static str],
    /// Talend's parameters that have no key, each with what the manual says in its place.
    pub keyless: &'static [(&'static str, &'static str)],
    /// Translates what the properties cannot.
    pub from_talend: fn(&Parameters<'_>, &mut Node) -> Result<()>,
    pub compile: fn(&mut Step<'_, '_>) -> Result<()>,
}

impl Kind {
    /// One input, one output and no properties. Others change those fields.
    pub const fn new(
        names: &'static [&'static str],
        compile: fn(&mut Step<'_, '_>) -> Result<()>,
        doc: &'static str,
    ) -> Self {
        Self {
            names,
            doc,
            inputs: (1, 1),
            outputs: &[],
            properties: &[],
            harmless: &[],
            keyless: &[],
            from_talend: |_, _| Ok(()),
            compile,
        }
    }

    pub const fn source(self) -> Self {
        self.inputs(0, 0)
    }

    pub const fn inputs(self, least: usize, most: usize) -> Self {
        Self { inputs: (least, most), ..self }
    }

    pub const fn outputs(self, outputs: &'static [&'static str]) -> Self {
        Self { outputs, ..self }
    }

    pub const fn with(self, properties: &'static [Property]) -> Self {
        Self { properties, ..self }
    }

    pub const fn ignoring(self, harmless: &'static [&'static str]) -> Self {
        Self { harmless, ..self }
    }

    pub const fn keyless(self, keyless: &'static [(&'static str, &'static str)]) -> Self {
        Self { keyless, ..self }
    }

    pub const fn translating(self, from_talend: fn(&Parameters<'_>, &mut Node) -> Result<()>) -> Self {
        Self { from_talend, ..self }
    }
}

pub(crate) struct Property {
    pub key: &'static str,
    /// Its names in Talend's files, with bars between them; empty if it has none.
    pub talend: &'static str,
    pub form: Form,
    /// Talend's switch, without which its stored value is stale.
    pub switch: &'static str,
    /// What Talend takes when its file has no value, where YAML takes something else.
    pub talend_default: Option<&'static str>,
    pub doc: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// Text with `${variables}`, or `!java`. In Talend's files, a Java expression.
    Value,
    /// Text as it stands: a name, a choice or code.
    Word,
    Flag,
    /// A list of maps. In Talend's files, a table.
    Rows(&'static [Property]),
    /// A list of words. In Talend's files, the first column of a table, of the rows whose given column is not `false`.
    Words(&'static str),
    /// A structure that the component's description explains.
    Tree,
}

pub(crate) const fn property(key: &'static str, talend: &'static str, form: Form, doc: &'static str) -> Property {
    Property { key, talend, form, switch: "", talend_default: None, doc }
}

impl Property {
    pub const fn when(self, switch: &'static str) -> Self {
        Self { switch, ..self }
    }

    pub const fn in_talend(self, default: &'static str) -> Self {
        Self { talend_default: Some(default), ..self }
    }
}

/// The keys that every component may have.
pub(crate) const COMMON: &[Property] = &[
    property("type", "", Form::Word, "The type of component."),
    property(
        "input",
        "",
        Form::Word,
        "The component that feeds it, or one of its other outputs, as in `valid.reject`.",
    ),
    property(
        "inputs",
        "",
        Form::Tree,
        "Several inputs, as a map from each link's label to its source. The first is the main one.",
    ),
    property(
        "schema",
        "",
        Form::Tree,
        "The columns of its main output, or those that it prints or writes: built in, from a repository file, or dynamic. A column named `line` gets a warning.",
    ),
    property(
        "trigger",
        "",
        Form::Tree,
        "What starts its subjob: `on` (`subjob_ok`, `subjob_error`, `component_ok`, `component_error`, `if` or `iterate`), `from`, a Java `condition` for `if`, and an `order` among the triggers of one source.",
    ),
    property("statistics", "TSTATCATCHER_STATS", Form::Flag, "Gives its rows and time to tStatCatcher."),
];

/// Refuses keys that `properties` lack, at any depth.
pub(crate) fn check_keys(node: &Node, properties: &[&Property]) -> Result<()> {
    node.allow_only(properties.iter().map(|property| property.key))?;
    for property in properties {
        if let Form::Rows(columns) = property.form {
            node.list_at(property.key)
                .iter()
                .try_for_each(|row| check_keys(row, &columns.iter().collect::<Vec<_>>()))?;
        }
    }
    Ok(())
}
