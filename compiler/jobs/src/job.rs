//! A job, and the YAML form that it is read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_diagnostic::{Error, Result, Source, Span};
use firesteel_job_grammar::{Node, parse_item, parse_jobscript, parse_yaml};

use crate::components::{find_kind, kinds};
use crate::kind::{COMMON, Kind, check_keys};
use crate::talend::translate;

pub(crate) const MAX_COMPONENTS: usize = 5000;
pub(crate) const JOB_KEYS: [&str; 8] =
    ["name", "framework", "context", "contexts", "default_context", "conf", "checkpoint", "components"];

pub struct Job {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) source: Arc<Source>,
    /// The whole job in the YAML form, whatever its file's was.
    pub(crate) document: Node,
    pub(crate) framework: Framework,
    pub(crate) components: Vec<Component>,
    /// What is wrong with it that did not stop the rest from being read.
    pub(crate) errors: Vec<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framework {
    /// As on Spark: rows have no order.
    Batch,
    /// As Talend's Standard jobs: rows keep their order, and an output is one file.
    Standard,
    Streaming,
}

pub(crate) struct Component {
    pub name: String,
    pub span: Span,
    /// `None` if it has an error, and so cannot be compiled.
    pub kind: Option<&'static Kind>,
    pub settings: Node,
    pub inputs: Vec<Link>,
}

pub(crate) struct Link {
    pub label: String,
    /// A component's name, with its output after a dot unless that is the main one.
    pub source: Node,
}

/// Whether the file's name is that of a job.
pub fn is_job_file(path: &Path) -> bool {
    ["yaml", "yml", "item", "jobscript"].contains(&extension(path).as_str())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Job {
    /// `None` for a file that has a job's extension and is something else, such as a rule library or a Talend routine.
    pub fn parse(source: Arc<Source>, path: &Path) -> Result<Option<Self>> {
        let mut errors = Vec::new();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let document = match extension(path).as_str() {
            "item" => parse_item(&source)?.map(|job| translate(&job, &stem, &mut errors)),
            "jobscript" => parse_jobscript(&source)?.map(|job| translate(&job, &stem, &mut errors)),
            _ => Some(parse_yaml(&source)?)
                .filter(|document| ["components", "framework"].iter().any(|key| document.get(key).is_some())),
        };
        let Some(document) = document else { return Ok(None) };
        document.allow_only(JOB_KEYS.into_iter())?;
        let framework = match document.choice("framework", &["batch", "standard", "streaming"])? {
            "batch" => Framework::Batch,
            "standard" => Framework::Standard,
            _ => Framework::Streaming,
        };
        let written = document.require("components")?;
        let components: Vec<_> = written
            .entries()?
            .map(|(name, settings, span)| Component::read(name, settings, span, &mut errors))
            .collect();
        if components.len() > MAX_COMPONENTS {
            return Err(written.invalid(format!("A job may have at most {MAX_COMPONENTS} components.")));
        }
        let name = document.word("name")?.unwrap_or(&stem).to_owned();
        Ok(Some(Self { name, path: path.to_owned(), source, document, framework, components, errors }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// A relative location is relative to the job's file. One with a scheme or a drive is not relative.
    pub(crate) fn locate(&self, location: &str) -> String {
        let is_placed = location.split(['/', '\\']).next().is_some_and(|first| first.contains(':'));
        let folder = self.path.parent().filter(|_| !is_placed).unwrap_or(Path::new(""));
        folder.join(location).to_string_lossy().into_owned()
    }
}

impl Component {
    fn read(name: &str, settings: &Node, span: Span, errors: &mut Vec<Error>) -> Self {
        let mut component =
            Self { name: name.into(), span, kind: None, settings: settings.clone(), inputs: Vec::new() };
        let read = component.read_inputs().and_then(|()| component.read_kind());
        component.kind = read.map_err(|error| errors.push(error.at(span))).ok().flatten();
        component
    }

    fn read_inputs(&mut self) -> Result<()> {
        if let Some(source) = self.settings.get("input") {
            self.inputs.push(Link { label: source.as_str()?.replace('.', "_"), source: source.clone() });
        }
        if let Some(inputs) = self.settings.get("inputs") {
            self.inputs.extend(
                inputs.entries()?.map(|(label, source, _)| Link { label: label.into(), source: source.clone() }),
            );
        }
        Ok(())
    }

    /// An empty type is one whose translation from Talend has already been refused.
    fn read_kind(&self) -> Result<Option<&'static Kind>> {
        let written = self.settings.require("type")?;
        let kind = match (written.as_str()?, find_kind(written.as_str()?)) {
            ("", _) => return Ok(None),
            (_, Some(kind)) => kind,
            (name, None) => {
                let known = kinds().flat_map(|kind| kind.names).copied();
                return Err(Error::not_implemented(format_args!("The component {name}"))
                    .with_nearest(name, known)
                    .at(written.span));
            }
        };
        check_keys(&self.settings, &COMMON.iter().chain(kind.properties).collect::<Vec<_>>())?;
        let wanted = match kind.inputs {
            (least, most) if (least..=most).contains(&self.inputs.len()) => return Ok(Some(kind)),
            (0, 0) => "no input".into(),
            (least, most) if least == most => format!("exactly {least} input{}", if least == 1 { "" } else { "s" }),
            (least, _) if self.inputs.len() < least => "an input".into(),
            (_, most) => format!("at most {most}"),
        };
        Err(Error::new(
            "INVALID_JOB",
            format!("A {} takes {wanted}, but {} has {}.", kind.names[0], self.name, self.inputs.len()),
        ))
    }

    pub fn is(&self, type_name: &str) -> bool {
        self.kind.is_some_and(|kind| kind.names.contains(&type_name))
    }
}
