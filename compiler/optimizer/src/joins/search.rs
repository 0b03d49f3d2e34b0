//! Finds a cheap join tree: greedily while there are many relations, then exactly.

use std::rc::Rc;

use super::graph::{Graph, Set};

/// The exact search tries about `3^n / 2` splits.
const MAX_EXACT: usize = 9;

/// Costs by the row, relative to giving one. Most probing rows never reach the join: the table's keys filter the scan.
const BUILD_COST: f64 = 3.0;
const PROBE_COST: f64 = 0.3;

pub(super) struct Tree {
    pub set: Set,
    pub shape: Shape,
    pub rows: f64,
    cost: f64,
}

pub(super) enum Shape {
    Relation,
    Join(Rc<Tree>, Rc<Tree>),
}

pub(super) fn best_tree(graph: &Graph) -> Rc<Tree> {
    let leaf =
        |(position, rows): (usize, f64)| Rc::new(Tree { set: 1 << position, shape: Shape::Relation, rows, cost: 0.0 });
    let mut trees: Vec<_> = graph.relations.iter().map(|relation| relation.rows).enumerate().map(leaf).collect();
    while trees.len() > 1 {
        if trees.len() <= MAX_EXACT
            && let Some(best) = exact(graph, &trees)
        {
            return best;
        }
        let Some(joined) = best_pair(graph, &trees, false).or_else(|| best_pair(graph, &trees, true)) else { break };
        trees.retain(|tree| tree.set & joined.set == 0);
        trees.push(Rc::new(joined));
    }
    trees.swap_remove(0)
}

/// The join that shrinks the data most, or grows it least.
fn best_pair(graph: &Graph, trees: &[Rc<Tree>], allow_cross: bool) -> Option<Tree> {
    let pairs = trees.iter().enumerate().flat_map(|(position, a)| trees[position + 1..].iter().map(move |b| (a, b)));
    let growth =
        |joined: &Tree, a: &Tree, b: &Tree| if allow_cross { joined.rows } else { joined.rows - a.rows - b.rows };
    let joins = pairs.filter_map(|(a, b)| join(graph, a, b, allow_cross).map(|joined| (growth(&joined, a, b), joined)));
    joins.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, joined)| joined)
}

/// The cheapest tree without cross joins, if there is one, by dynamic programming over subsets of `trees`.
fn exact(graph: &Graph, trees: &[Rc<Tree>]) -> Option<Rc<Tree>> {
    let mut best: Vec<Option<Rc<Tree>>> = vec![None; 1 << trees.len()];
    for subset in 1..best.len() {
        if subset.is_power_of_two() {
            best[subset] = Some(trees[subset.trailing_zeros() as usize].clone());
            continue;
        }
        let parts = std::iter::successors(Some((subset - 1) & subset), |&part| {
            Some((part - 1) & subset).filter(|&next| next > 0)
        });
        let splits = parts
            .filter(|&part| part < subset ^ part)
            .filter_map(|part| best[part].as_ref().zip(best[subset ^ part].as_ref()));
        best[subset] =
            splits.filter_map(|(a, b)| join(graph, a, b, false)).min_by(|a, b| a.cost.total_cmp(&b.cost)).map(Rc::new);
    }
    best.pop()?
}

fn join(graph: &Graph, a: &Rc<Tree>, b: &Rc<Tree>, allow_cross: bool) -> Option<Tree> {
    let sieve = |tree: &Tree| {
        tree.set.is_power_of_two().then(|| graph.relations[tree.set.trailing_zeros() as usize].sieve.as_ref())?
    };
    let (left, right) = if sieve(a).is_some() { (b, a) } else { (a, b) };
    let (rows, pairs_tested) = match (sieve(left), sieve(right)) {
        (None, Some(sieve)) if sieve.needs & !left.set == 0 => (left.rows * sieve.keeps, 0.0),
        (None, None) => {
            let link = graph.link(left.set, right.set);
            if !(link.has_key || link.has_condition || allow_cross) {
                return None;
            }
            let pairs = left.rows * right.rows;
            (pairs * link.selectivity, if link.has_key { 0.0 } else { pairs })
        }
        _ => return None,
    };
    let work = BUILD_COST * left.rows.min(right.rows) + PROBE_COST * left.rows.max(right.rows) + pairs_tested + rows;
    let shape = Shape::Join(left.clone(), right.clone());
    Some(Tree { set: left.set | right.set, shape, rows: rows.clamp(1.0, 1e30), cost: left.cost + right.cost + work })
}
