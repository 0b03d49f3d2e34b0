//! Lowers a join to a pipeline that builds its table and a stage that probes it.

use firesteel_diagnostic::{Error, Result};
use firesteel_logical::{Column, ColumnSet, Expr, Join, JoinKind};
use firesteel_physical::{self as physical, JoinKey, JoinKind as Physical, Membership, Operator, Sink};

use crate::Lowering;
use crate::join_filters::{PendingFilter, traced, underlying_column};
use crate::nodes::Demand;
use crate::project::Operands;
use crate::stream::{Layout, Stream};

/// An equality with one side from each input.
struct Key {
    probe: Expr,
    table: Expr,
    null_safe: bool,
}

impl Lowering {
    pub(crate) fn join(&mut self, join: &Join, demand: Demand<'_>) -> Result<Stream> {
        let (probe, table) = if join.build_left { (&join.right, &join.left) } else { (&join.left, &join.right) };
        let (probe_ids, table_ids) = (probe.column_ids(), table.column_ids());
        let (mut keys, mut rest) = (Vec::new(), Vec::new());
        for conjunct in join.condition.clone().into_conjuncts() {
            match Key::of(&conjunct, &probe_ids, &table_ids) {
                Some(key) => keys.push(key),
                None => rest.push(conjunct),
            }
        }
        let (mut table_filters, mut probe_filters) =
            (inherited(join, &keys, demand, true), inherited(join, &keys, demand, false));
        table_filters.retain(|filter| table_ids.contains(&filter.column));
        probe_filters.retain(|filter| probe_ids.contains(&filter.column));

        let (mark, mut test) = match &join.kind {
            JoinKind::Mark { column, test } => (Some(column), test.as_ref()),
            _ => (None, None),
        };
        // An uncorrelated IN on one column needs only a lookup, and to know whether either side is null.
        let in_key =
            test.filter(|_| keys.is_empty() && rest.is_empty()).and_then(|test| Key::of(test, &probe_ids, &table_ids));
        let is_keyed_in = in_key.is_some();
        test = test.filter(|_| !is_keyed_in);
        keys.extend(in_key);

        let mut kept = demand.columns.clone();
        rest.iter().chain(test).for_each(|expr| expr.add_columns(&mut kept));
        let (table, table_keys) = self.side(table, &kept, keys.iter().map(|key| &key.table), &table_filters)?;
        let table_columns = table.columns.clone();
        let table_keys =
            table_keys.into_iter().zip(&keys).map(|(column, key)| JoinKey { column, null_safe: key.null_safe });
        let table = self.finish(table, Sink::JoinTable { keys: table_keys.collect() }, &table_columns);

        if needs_partner(&join.kind, !join.build_left) {
            let columns = keys.iter().map(|key| underlying_column(&key.probe).filter(|_| !key.null_safe)).enumerate();
            probe_filters
                .extend(columns.filter_map(|(key, column)| Some(PendingFilter { table, key, column: column? })));
        }
        let (probe, probe_keys) = self.side(probe, &kept, keys.iter().map(|key| &key.probe), &probe_filters)?;

        let all: Vec<Column> = probe.columns.iter().chain(&table_columns).chain(mark).cloned().collect();
        let layout = Layout::of(&all);
        let membership = match test {
            Some(test) => Membership::Any(layout.convert(test)?),
            None if is_keyed_in => Membership::Key,
            None => Membership::Exists,
        };
        let condition = (!rest.is_empty()).then(|| layout.convert(&Expr::and(rest))).transpose()?;
        let right_ids = if join.build_left { &probe_ids } else { &table_ids };
        let is_given = |column: &Column| join.kind.gives_right_columns() || !right_ids.contains(&column.id);
        let wanted =
            all.into_iter().enumerate().filter(|(_, column)| demand.columns.contains(&column.id) && is_given(column));
        let (output, columns) = wanted.unzip();
        let kind = physical_kind(join, membership)?;
        Ok(probe.then(columns, |probe| {
            Operator::Join(physical::Join { probe, table, kind, keys: probe_keys, condition, output })
        }))
    }

    /// One input, cut down to the columns in `kept` and its keys, and the positions of the keys.
    fn side<'a>(
        &mut self,
        plan: &firesteel_logical::Plan,
        kept: &ColumnSet,
        keys: impl Iterator<Item = &'a Expr> + Clone,
        filters: &[PendingFilter],
    ) -> Result<(Stream, Vec<usize>)> {
        let mut columns = kept.clone();
        keys.clone().for_each(|key| key.add_columns(&mut columns));
        let rows = self.plan(plan, Demand { columns: &columns, filters })?;
        let is_key = |column: &Column| keys.clone().any(|key| key.as_column() == Some(column.id));
        let passed: Vec<_> =
            rows.columns.iter().filter(|column| kept.contains(&column.id) || is_key(column)).cloned().collect();
        let mut operands = Operands::keeping(&passed);
        let positions = keys.clone().map(|key| operands.position(key)).collect();
        Ok((operands.compute(rows)?, positions))
    }
}

impl Key {
    fn of(conjunct: &Expr, probe: &ColumnSet, table: &ColumnSet) -> Option<Self> {
        let (a, b, null_safe) = conjunct.as_equality().filter(|_| !conjunct.is_volatile())?;
        let reads_only = |expr: &Expr, side: &ColumnSet| !expr.columns().is_empty() && expr.columns().is_subset(side);
        let (probe, table) =
            [(a, b), (b, a)].into_iter().find(|(a, b)| reads_only(a, probe) && reads_only(b, table))?;
        Some(Self { probe: probe.clone(), table: table.clone(), null_safe })
    }
}

/// The filters from above as they apply to one side: on the columns that they name, and on those equal to them.
fn inherited(join: &Join, keys: &[Key], demand: Demand<'_>, is_table: bool) -> Vec<PendingFilter> {
    let mut filters = demand.filters.to_vec();
    for key in keys.iter().filter(|_| needs_partner(&join.kind, is_table == join.build_left)) {
        let (own, other) = if is_table { (&key.table, &key.probe) } else { (&key.probe, &key.table) };
        filters.extend(traced(demand.filters, |id| {
            underlying_column(own).filter(|_| underlying_column(other) == Some(id))
        }));
    }
    filters
}

/// Whether the rows of one side that find no partner make no difference to the result.
fn needs_partner(kind: &JoinKind, is_left: bool) -> bool {
    match kind {
        JoinKind::Inner | JoinKind::Semi => true,
        JoinKind::Left | JoinKind::Anti | JoinKind::Mark { .. } | JoinKind::Single => !is_left,
        JoinKind::Right => is_left,
        JoinKind::Full => false,
    }
}

fn physical_kind(join: &Join, membership: Membership) -> Result<Physical> {
    let left = join.build_left;
    Ok(match (&join.kind, membership) {
        (JoinKind::Inner, _) => Physical::Inner,
        (JoinKind::Left, _) => Physical::Outer { probe: !left, table: left },
        (JoinKind::Right, _) => Physical::Outer { probe: left, table: !left },
        (JoinKind::Full, _) => Physical::Outer { probe: true, table: true },
        (JoinKind::Semi | JoinKind::Anti, _) if left => Physical::TableMatching(join.kind == JoinKind::Semi),
        (JoinKind::Semi | JoinKind::Anti, _) => Physical::ProbeMatching(join.kind == JoinKind::Semi),
        (JoinKind::Single, _) if !left => Physical::Single,
        (JoinKind::Mark { .. }, membership) if !left => Physical::Mark(membership),
        (JoinKind::Mark { .. }, Membership::Exists) => Physical::TableMark,
        _ => return Err(Error::internal("This join can only build its table from its right side.")),
    })
}
