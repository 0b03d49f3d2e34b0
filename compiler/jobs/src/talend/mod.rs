//! Translates a Talend job into the YAML form.

mod parameters;

use std::collections::BTreeSet;

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::{Element, Node};

pub(crate) use self::parameters::{Parameters, column, java, sql_type};
use crate::components::find_kind;
use crate::kind::COMMON;

const MAIN_CONNECTORS: [&str; 5] = ["FLOW", "MAIN", "FILTER", "UNIQUE", "FLOW_OUTPUT"];
const TRIGGERS: [(&str, &str); 6] = [
    ("SUBJOB_OK", "subjob_ok"),
    ("SUBJOB_ERROR", "subjob_error"),
    ("COMPONENT_OK", "component_ok"),
    ("COMPONENT_ERROR", "component_error"),
    ("RUN_IF", "if"),
    ("ITERATE", "iterate"),
];
/// Switches of the job as a whole that would change its rows.
const REFUSED_JOB_SWITCHES: [&str; 1] = ["IMPLICIT_TCONTEXTLOAD"];

/// What cannot be translated is added to `errors`, and its component gets an empty type.
pub(crate) fn translate(job: &Element, file_stem: &str, errors: &mut Vec<Error>) -> Node {
    let text = |text: &str| Node::text(text, job.span);
    let framework = match (job.text("jobType"), job.text("framework")) {
        ("" | "Standard", _) => "standard",
        ("Big_Data_Batch", "Spark") => "batch",
        ("Big_Data_Streaming", framework) if framework.starts_with("Spark") => "streaming",
        (kind, framework) => {
            errors.push(Error::not_implemented(format_args!("A {kind} job for `{framework}`")).at(job.span));
            "batch"
        }
    };
    for settings in job.named("parameters").map(|element| Parameters::new(element, false)) {
        let switches = REFUSED_JOB_SWITCHES
            .iter()
            .filter(|switch| settings.is_on(switch) && !settings.is_on("IMPLICITCONTEXT_USE_PROJECT_SETTINGS"));
        errors.extend(switches.map(|switch| settings.refusal(switch, "a job")));
    }
    let nodes: Vec<_> = job
        .named("node")
        .map(|node| Parameters::new(node, framework == "standard"))
        .filter(Parameters::is_active)
        .collect();
    errors.extend(dangling_links(job));
    let is_present = |name: &str| nodes.iter().any(|node| node.text("UNIQUE_NAME") == name);
    let is_live = |link: &&Element| {
        Parameters::new(link, false).is_active() && is_present(link.text("source")) && is_present(link.text("target"))
    };
    let links: Vec<_> = job.named("connection").filter(is_live).collect();

    let mut components = Node::map::<&str>([], job.span);
    for node in &nodes {
        let name = node.text("UNIQUE_NAME");
        if components.get(name).is_some() {
            errors.push(Error::new("INVALID_JOB", format!("Two components are named `{name}`.")).at(node.element.span));
            continue;
        }
        let mut component = wiring(name, &nodes, &links, node.element.span, errors);
        if let Err(error) = settings(node, &mut component, errors) {
            errors.push(error.at(node.element.span));
            component.put("type", text(""));
        }
        component.span = node.element.attribute("componentName").map_or(node.element.span, |kind| kind.span);
        components.put(name, component);
    }
    let contexts = job.named("context").map(|context| {
        (context.text("name"), Node::map(context.named("contextParameter").map(variable), context.span))
    });
    let name = file_stem
        .rsplit_once('_')
        .filter(|(_, version)| version.parse::<f64>().is_ok())
        .map_or(file_stem, |(name, _)| name);
    let mut document = Node::map(
        [("name", text(name)), ("framework", text(framework)), ("contexts", Node::map(contexts, job.span))],
        job.span,
    );
    if let Some(default) = job
        .attribute("defaultContext")
        .filter(|_| job.named("context").any(|context| context.text("name") == job.text("defaultContext")))
    {
        document.put("default_context", default.clone());
    }
    // The engines that these jobs were written for had no ANSI mode.
    document.put("conf", Node::map([("spark.sql.ansi.enabled", text("false"))], job.span));
    document.put("components", components);
    document
}

/// A link of a disabled component is left out with it, but one that names no component at all is a mistake.
fn dangling_links(job: &Element) -> Vec<Error> {
    let names: BTreeSet<_> = job.named("node").map(|node| Parameters::new(node, false).text("UNIQUE_NAME")).collect();
    let check = |link: &Element, end: &str| {
        let name = link.text(end);
        (!names.contains(name)).then(|| {
            Error::new("INVALID_JOB", format!("The link's {end} is `{name}`, and there is no component of this name."))
                .with_nearest(name, names.iter().copied())
                .at(link.attribute(end).map_or(link.span, |written| written.span))
        })
    };
    job.named("connection").flat_map(|link| [check(link, "source"), check(link, "target")]).flatten().collect()
}

fn settings(node: &Parameters<'_>, component: &mut Node, errors: &mut Vec<Error>) -> Result<()> {
    let written =
        node.element.attribute("componentName").ok_or_else(|| Error::new("INVALID_JOB", "A component has no type."))?;
    component.put("type", written.clone());
    let schemas = node.element.named("metadata");
    let main = schemas
        .clone()
        .find(|schema| MAIN_CONNECTORS.contains(&schema.text("connector")) || schema.text("connector").is_empty());
    if let Some(schema) = main
        .filter(|schema| schema.named("column").next().is_some() && written.as_str().is_ok_and(|kind| kind != "tMap"))
    {
        component
            .put("schema", Node::list(schema.named("column").map(column).collect::<Result<Vec<_>>>()?, schema.span));
    }
    let Some(kind) = find_kind(written.as_str()?) else { return Ok(()) };
    node.translate(COMMON.iter().chain(kind.properties), component)?;
    (kind.from_talend)(node, component)?;
    errors.extend(node.unread_switches(kind.harmless).map(|switch| node.refusal(switch, kind.names[0])));
    Ok(())
}

/// A component's `inputs` and `trigger`.
fn wiring(
    name: &str,
    nodes: &[Parameters<'_>],
    links: &[&Element],
    span: firesteel_diagnostic::Span,
    errors: &mut Vec<Error>,
) -> Node {
    let mut arriving: Vec<_> = links.iter().filter(|link| link.text("target") == name).collect();
    // Line style 8 is a lookup, which comes after the main input.
    arriving.sort_by_key(|link| (link.text("lineStyle") == "8", link.text("mergeOrder").parse::<u32>().ok()));
    let (mut inputs, mut triggers) = (Vec::new(), Vec::new());
    for link in arriving {
        let (source, connector, text) =
            (link.text("source"), link.text("connectorName"), |text: &str| Node::text(text, link.span));
        if let Some((_, event)) = TRIGGERS.iter().find(|(known, _)| *known == connector) {
            let condition = Parameters::new(link, false)
                .node("CONDITION")
                .filter(|_| *event == "if")
                .map(|test| ("condition", test.clone()));
            let order = link.attribute("outputId").map(|order| ("order", order.clone()));
            triggers.push(Node::map(
                [("on", text(event)), ("from", text(source))].into_iter().chain(condition).chain(order),
                link.span,
            ));
        } else if matches!(link.text("lineStyle"), "" | "0" | "8" | "10") {
            let is_mapper = nodes
                .iter()
                .any(|node| node.text("UNIQUE_NAME") == source && node.element.text("componentName") == "tMap");
            let output = match link.text("metaname") {
                table if is_mapper => format!(".{}", if table.is_empty() { link.text("label") } else { table }),
                _ if MAIN_CONNECTORS.contains(&connector) => String::new(),
                _ => format!(".{}", connector.to_lowercase()),
            };
            inputs.push((link.text("label"), text(&format!("{source}{output}"))));
        } else {
            errors.push(Error::not_implemented(format_args!("A {connector} link")).at(link.span));
        }
    }
    let inputs = (!inputs.is_empty()).then(|| ("inputs", Node::map(inputs, span)));
    Node::map(inputs.into_iter().chain((!triggers.is_empty()).then(|| ("trigger", Node::list(triggers, span)))), span)
}

/// A password is never read, so that it cannot be shown. A date's value has its pattern in front, before a semicolon.
fn variable(parameter: &Element) -> (&str, Node) {
    let (kind, written) = (parameter.text("type"), parameter.text("value"));
    let text = |text: &str| Node::text(text, parameter.attribute("value").map_or(parameter.span, |value| value.span));
    let value = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(written);
    let node = match parameters::sql_type(kind).filter(|&data_type| data_type != "STRING") {
        _ if kind == "id_Password" => Node::map([("type", text("STRING"))], parameter.span),
        None => text(value),
        Some(data_type) => {
            let (pattern, value) =
                value.split_once(';').filter(|_| kind == "id_Date").unwrap_or(("yyyy-MM-dd HH:mm:ss", value));
            let data_type = if data_type == "BigDecimal" { "DECIMAL(28,10)" } else { data_type };
            let value = (!matches!(value, "" | "null")).then(|| ("value", text(value)));
            Node::map(
                [("type", text(data_type))]
                    .into_iter()
                    .chain(value)
                    .chain((kind == "id_Date").then(|| ("pattern", text(pattern)))),
                parameter.span,
            )
        }
    };
    (parameter.text("name"), node)
}
