//! A run of joins as relations and the conditions between them.

use std::collections::BTreeMap;

use firesteel_logical::{ColumnId, CompareOp, Expr, Join, JoinKind, Plan, PlanKind};

use super::search::{Shape, Tree};
use crate::estimate::{Estimator, KeySide, key_selectivity, selectivity};

/// One bit for each relation.
pub(super) type Set = u64;

pub(super) struct Graph {
    pub relations: Vec<Relation>,
    /// Expressions that must all be equal. Any two of them can be a join's key, whichever the query spelt out.
    classes: Vec<Vec<Member>>,
    conditions: Vec<Condition>,
}

pub(super) struct Relation {
    plan: Plan,
    pub rows: f64,
    pub sieve: Option<Sieve>,
}

/// The right side of a semi or an anti join. It only drops rows, so it can apply as soon as what it reads is there.
pub(super) struct Sieve {
    kind: JoinKind,
    condition: Expr,
    pub needs: Set,
    pub keeps: f64,
}

struct Member {
    expr: Expr,
    relation: Set,
    side: KeySide,
}

struct Condition {
    expr: Expr,
    needs: Set,
    selectivity: f64,
}

/// What joining two sets of relations does.
pub(super) struct Link {
    pub selectivity: f64,
    pub has_key: bool,
    pub has_condition: bool,
}

impl Graph {
    pub fn starts_at(plan: &Plan) -> bool {
        matches!(&*plan.kind, PlanKind::Join(Join { kind: JoinKind::Inner | JoinKind::Semi | JoinKind::Anti, condition, .. }) if !condition.is_volatile())
    }

    /// `prepare` orders the joins inside each relation, and gives its rows.
    pub fn of(plan: Plan, estimator: &Estimator, prepare: &mut dyn FnMut(&mut Plan) -> f64) -> Self {
        let mut graph = Self { relations: Vec::new(), classes: Vec::new(), conditions: Vec::new() };
        let (mut pending, mut conjuncts, mut owners) = (vec![(plan, None)], Vec::new(), BTreeMap::new());
        while let Some((mut plan, sieve)) = pending.pop() {
            let has_room = graph.relations.len() + pending.len() + 2 <= Set::BITS as usize;
            if sieve.is_none()
                && has_room
                && Self::starts_at(&plan)
                && let PlanKind::Join(join) = *plan.kind
            {
                let sieve = match join.kind {
                    JoinKind::Inner => {
                        conjuncts.splice(..0, join.condition.into_conjuncts());
                        None
                    }
                    kind => Some(Sieve { kind, condition: join.condition, needs: 0, keeps: 1.0 }),
                };
                pending.extend([(join.right, sieve), (join.left, None)]);
                continue;
            }
            owners.extend(plan.column_ids().into_iter().map(|id| (id, graph.relations.len())));
            graph.relations.push(Relation { rows: prepare(&mut plan), plan, sieve });
        }
        conjuncts.into_iter().for_each(|conjunct| graph.add_condition(conjunct, &owners, estimator));
        (0..graph.relations.len()).for_each(|relation| graph.measure_sieve(relation, &owners, estimator));
        graph
    }

    fn side(&self, expr: &Expr, relations: Set, estimator: &Estimator) -> KeySide {
        let rows = self.relations.get(relations.trailing_zeros() as usize).map_or(1.0, |relation| relation.rows);
        KeySide { domain: estimator.columns.domain(expr, rows), rows }
    }

    fn add_condition(&mut self, expr: Expr, owners: &Owners, estimator: &Estimator) {
        if let Some((a, b, false)) = expr.as_equality() {
            let sets = [relations_of(a, owners), relations_of(b, owners)];
            if sets[0] != sets[1] && sets.iter().all(|set| set.count_ones() == 1) {
                let [into, from] =
                    [(a, sets[0]), (b, sets[1])].map(|(expr, relation)| self.class_of(expr, relation, estimator));
                if into != from {
                    let moved = std::mem::take(&mut self.classes[from]);
                    self.classes[into].extend(moved);
                }
                return;
            }
        }
        self.conditions.push(Condition {
            needs: relations_of(&expr, owners),
            selectivity: selectivity(&expr, &estimator.columns),
            expr,
        });
    }

    fn class_of(&mut self, expr: &Expr, relation: Set, estimator: &Estimator) -> usize {
        self.classes.iter().position(|class| class.iter().any(|member| member.expr == *expr)).unwrap_or_else(|| {
            self.classes.push(vec![Member {
                expr: expr.clone(),
                relation,
                side: self.side(expr, relation, estimator),
            }]);
            self.classes.len() - 1
        })
    }

    fn measure_sieve(&mut self, relation: usize, owners: &Owners, estimator: &Estimator) {
        let Some(mut sieve) = self.relations[relation].sieve.take() else { return };
        let side = |expr: &Expr| self.side(expr, relations_of(expr, owners), estimator);
        sieve.keeps = estimator.kept_share(&sieve.kind, &sieve.condition, self.relations[relation].rows, &side);
        sieve.needs = relations_of(&sieve.condition, owners) & !(1 << relation);
        self.relations[relation].sieve = Some(sieve);
    }

    pub fn link(&self, left: Set, right: Set) -> Link {
        let keys: Vec<_> = self.keys(left, right).map(|pair| pair.map(|member| member.side)).collect();
        let mut link = Link { selectivity: key_selectivity(&keys), has_key: !keys.is_empty(), has_condition: false };
        for condition in self.conditions.iter().filter(|condition| condition.first_fits(left, right)) {
            link.selectivity *= condition.selectivity;
            link.has_condition = true;
            link.has_key |= condition.expr.as_equality().is_some();
        }
        link
    }

    /// For each class that both sides have, the member with the fewest values on each.
    fn keys(&self, left: Set, right: Set) -> impl Iterator<Item = [&Member; 2]> {
        self.classes.iter().filter_map(move |class| {
            let values = |member: &Member| member.side.domain.distinct.min(member.side.rows);
            let best = |side: Set| {
                class.iter().filter(|member| member.relation & side != 0).min_by(|a, b| values(a).total_cmp(&values(b)))
            };
            Some([best(left)?, best(right)?])
        })
    }

    pub fn into_plan(mut self, tree: &Tree) -> Plan {
        let plan = self.build(tree);
        plan.filter(
            self.conditions
                .into_iter()
                .filter(|condition| condition.needs.count_ones() <= 1)
                .map(|condition| condition.expr),
        )
    }

    fn build(&mut self, tree: &Tree) -> Plan {
        let Shape::Join(left, right) = &tree.shape else {
            let plan = self.relations[tree.set.trailing_zeros() as usize].plan.take();
            return plan.filter(self.equalities_within(tree.set));
        };
        let (left_plan, right_plan) = (self.build(left), self.build(right));
        if let Shape::Relation = right.shape
            && let Some(sieve) = self.relations[right.set.trailing_zeros() as usize].sieve.take()
        {
            return left_plan.join(sieve.kind, right_plan, sieve.condition);
        }
        let keys = self.keys(left.set, right.set).map(|[a, b]| equal(a, b));
        let rest = self.conditions.iter().filter(|condition| condition.first_fits(left.set, right.set));
        left_plan.join(JoinKind::Inner, right_plan, Expr::and(keys.chain(rest.map(|condition| condition.expr.clone()))))
    }

    /// A join compares just one member a side, so members within one relation are compared beforehand.
    fn equalities_within(&self, relation: Set) -> Vec<Expr> {
        let of_class = |class: &Vec<Member>| {
            let members: Vec<_> = class.iter().filter(|member| member.relation == relation).collect();
            members.windows(2).map(|pair| equal(pair[0], pair[1])).collect::<Vec<_>>()
        };
        self.classes.iter().flat_map(of_class).collect()
    }
}

impl Condition {
    /// Whether the join of these two is the first to have all that the condition reads.
    fn first_fits(&self, left: Set, right: Set) -> bool {
        self.needs & !(left | right) == 0 && self.needs & left != 0 && self.needs & right != 0
    }
}

/// The relation that gives each column.
type Owners = BTreeMap<ColumnId, usize>;

fn relations_of(expr: &Expr, owners: &Owners) -> Set {
    expr.columns().iter().filter_map(|id| owners.get(id)).fold(0, |set, relation| set | 1 << relation)
}

fn equal(a: &Member, b: &Member) -> Expr {
    Expr::compare(CompareOp::Eq, a.expr.clone(), b.expr.clone())
}
