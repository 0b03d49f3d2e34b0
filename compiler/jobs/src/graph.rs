//! The links between components, and the subjobs that they form.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::Node;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;

use crate::job::{Component, Job};

/// Components are known by their positions in the job.
pub(crate) struct Graph<'a> {
    /// For each component, the source of each of its inputs.
    pub sources: Vec<Vec<Output>>,
    /// How many links read each output that any does.
    pub readers: BTreeMap<Output, usize>,
    /// In an order in which each comes after those that it needs. Each lists its components likewise.
    pub subjobs: Vec<Vec<usize>>,
    pub triggers: Vec<Trigger<'a>>,
}

/// A component and one of its outputs; the main one has no name.
pub(crate) type Output = (usize, String);

pub(crate) struct Trigger<'a> {
    pub event: &'static str,
    pub from: usize,
    pub subjob: usize,
    pub condition: Option<&'a Node>,
}

const EVENTS: [&str; 6] = ["subjob_ok", "iterate", "component_ok", "if", "component_error", "subjob_error"];

impl<'a> Graph<'a> {
    pub fn of(job: &'a Job) -> Result<Self, Vec<Error>> {
        let names = Names(job.components.iter().map(|component| component.name.as_str()).zip(0..).collect());
        let mut errors = Vec::new();
        let sources_of = |component: &Component| -> Vec<Output> {
            component
                .inputs
                .iter()
                .filter_map(|link| names.output(&link.source).map_err(|error| errors.push(error)).ok())
                .collect()
        };
        let sources: Vec<_> = job.components.iter().map(sources_of).collect();
        let mut graph = Self { sources, readers: BTreeMap::new(), subjobs: Vec::new(), triggers: Vec::new() };
        graph.sources.iter().flatten().for_each(|output| *graph.readers.entry(output.clone()).or_default() += 1);
        errors.extend(graph.arrange(job, &names).err());
        if errors.is_empty() { Ok(graph) } else { Err(errors) }
    }

    fn arrange(&mut self, job: &'a Job, names: &Names<'_>) -> Result<()> {
        let count = job.components.len();
        let links: Vec<_> = self
            .sources
            .iter()
            .zip(0..)
            .flat_map(|(sources, to)| sources.iter().map(move |(from, _)| (*from, to)))
            .collect();
        let mut joined = UnionFind::new(count);
        links.iter().for_each(|&(from, to)| _ = joined.union(from, to));

        // A subjob stands where its first component does.
        let mut first = BTreeMap::new();
        let leader: Vec<usize> =
            (0..count).map(|component| *first.entry(joined.find(component)).or_insert(component)).collect();
        let (mut triggers, mut needs) = (Vec::new(), Vec::new());
        for (component, to) in job.components.iter().zip(&leader) {
            for trigger in component.settings.list_at("trigger") {
                trigger.allow_only(["on", "from", "condition", "order"].into_iter())?;
                let (event, from) = (trigger.choice("on", &EVENTS)?, names.component(trigger.require("from")?)?);
                let order = trigger.word("order")?.and_then(|order| order.parse::<i64>().ok());
                let condition = (event == "if").then(|| trigger.require("condition")).transpose()?;
                triggers.push((order, Trigger { event, from, subjob: *to, condition }));
                needs.push((leader[from], *to));
            }
            let kept = component.settings.get("from").map(|from| names.component(from)).transpose()?;
            needs.extend(kept.map(|from| (leader[from], *to)).filter(|(from, to)| from != to));
        }
        let cycle = |what: &str, at: usize| {
            let component = &job.components[at];
            Error::new("INVALID_JOB", format!("The {what} form a cycle through {}.", component.name)).at(component.span)
        };
        // Rows that are kept and read within one subjob are one more link.
        let kept_links = job.components.iter().zip(0..).filter_map(|(component, to)| {
            names
                .component(component.settings.get("from")?)
                .ok()
                .filter(|&from| leader[from] == leader[to])
                .map(|from| (from, to))
        });
        let components = in_order(count, &links.iter().copied().chain(kept_links).collect::<Vec<_>>())
            .map_err(|at| cycle("links", at))?;
        let mut leaders = in_order(count, &needs).map_err(|at| cycle("triggers", at))?;
        leaders.retain(|&component| leader[component] == component);
        let position: BTreeMap<usize, usize> = leaders.iter().copied().zip(0..).collect();
        self.subjobs = vec![Vec::new(); leaders.len()];
        components.into_iter().for_each(|component| self.subjobs[position[&leader[component]]].push(component));
        triggers.sort_by_key(|(order, _)| *order);
        self.triggers =
            triggers.into_iter().map(|(_, trigger)| Trigger { subjob: position[&trigger.subjob], ..trigger }).collect();
        Ok(())
    }
}

/// `0..count` with each edge's start before its end, and otherwise as near to ascending as may be. The error is a
/// member of a cycle.
fn in_order(count: usize, edges: &[(usize, usize)]) -> Result<Vec<usize>, usize> {
    let mut graph = DiGraph::<(), ()>::new();
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.iter().rev().map(|&(from, to)| (NodeIndex::new(to), NodeIndex::new(from))));
    toposort(&graph, None).map_err(|cycle| cycle.node_id().index())?;
    let (mut order, mut search) = (Vec::new(), petgraph::visit::DfsPostOrder::empty(&graph));
    for start in graph.node_indices() {
        search.move_to(start);
        order.extend(std::iter::from_fn(|| search.next(&graph)).map(NodeIndex::index));
    }
    Ok(order)
}

struct Names<'a>(BTreeMap<&'a str, usize>);

impl Names<'_> {
    fn component(&self, written: &Node) -> Result<usize> {
        self.find(written.as_str()?, written)
    }

    fn output(&self, written: &Node) -> Result<Output> {
        let text = written.as_str()?;
        let (name, output) = text.rsplit_once('.').filter(|_| !self.0.contains_key(text)).unwrap_or((text, ""));
        Ok((self.find(name, written)?, output.into()))
    }

    fn find(&self, name: &str, written: &Node) -> Result<usize> {
        let missing =
            || written.invalid(format!("There is no component `{name}`.")).with_nearest(name, self.0.keys().copied());
        self.0.get(name).copied().ok_or_else(missing)
    }
}
