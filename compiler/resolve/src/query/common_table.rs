//! `WITH` and `WITH RECURSIVE`.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, Ident, QueryKind};
use firesteel_logical::{Column, Cte, CteId, JoinKind, Plan, PlanKind, Recursion, Window};

use crate::resolver::{Resolver, refuse};
use crate::scope::{Binding, Rows, Scope};

const DEFAULT_MAX_ROUNDS: u32 = 100;

pub(crate) struct CommonTable {
    pub name: Arc<str>,
    id: CteId,
    /// `None` within the seed of a recursive table, which may not read it.
    scope: Option<Scope>,
    references: usize,
}

impl CommonTable {
    fn new(name: &Ident, scope: Option<Scope>) -> Self {
        Self { name: name.text.clone(), id: CteId::fresh(), scope, references: 0 }
    }
}

impl Resolver<'_> {
    pub fn with(&mut self, with: &ast::With, body: impl FnOnce(&mut Self) -> Result<Rows>) -> Result<Rows> {
        let outer = self.common_tables.len();
        let ctes: Result<Vec<_>> = with.tables.iter().map(|table| self.define(table, with.recursive)).collect();
        let resolved = ctes.and_then(|ctes| Ok((ctes, body(self)?)));
        self.common_tables.truncate(outer);
        let (ctes, Rows { plan, scope }) = resolved?;
        Ok(Rows { plan: PlanKind::With { ctes, body: plan }.into(), scope })
    }

    /// Whether `spark.sql.legacy.ctePrecedencePolicy` is this one. By default the innermost table of a name wins.
    fn has_precedence_policy(&self, policy: &str) -> bool {
        self.settings.get("spark.sql.legacy.ctePrecedencePolicy").is_some_and(|own| own.eq_ignore_ascii_case(policy))
    }

    /// Under the policy `EXCEPTION`, refuses a `WITH` that hides a table which would have won in Spark 2.
    pub fn refuse_hiding(&self, query: &ast::Query) -> Result<()> {
        let QueryKind::With { with, .. } = &query.kind else { return Ok(()) };
        let hides = |name: &&Ident| {
            self.common_tables.iter().any(|table| table.scope.is_some() && self.same_name(&table.name, &name.text))
        };
        match with
            .tables
            .iter()
            .map(|table| &table.name)
            .find(hides)
            .filter(|_| self.has_precedence_policy("EXCEPTION"))
        {
            Some(name) => refuse(
                "AMBIGUOUS_ALIAS_IN_NESTED_CTE",
                format!("An enclosing WITH defines `{}` too.", name.text),
                name.span,
            ),
            None => Ok(()),
        }
    }

    fn define(&mut self, written: &ast::CommonTable, recursive: bool) -> Result<Cte> {
        let hides = self.common_tables.iter().any(|table| self.same_name(&table.name, &written.name.text));
        if hides && self.has_precedence_policy("LEGACY") {
            return Err(
                Error::not_implemented("Hiding an outer WITH table under the LEGACY precedence").at(written.name.span)
            );
        }
        self.refuse_hiding(&written.query)?;
        let mut rows = if recursive {
            let own = self.common_tables.len();
            self.common_tables.push(CommonTable::new(&written.name, None));
            let rows = self.recursion(&written.query, written, own);
            self.common_tables.truncate(own);
            rows?
        } else {
            self.query(&written.query)?
        };
        self.rename_columns(&mut rows.scope, &written.columns)?;
        let table = CommonTable::new(&written.name, Some(rows.scope.visible().cloned().collect()));
        let cte = Cte { id: table.id, name: table.name.clone(), query: rows.into_query() };
        self.common_tables.push(table);
        Ok(cte)
    }

    /// The definition of the table at `own`, which the last operand of its union may read.
    fn recursion(&mut self, query: &ast::Query, table: &ast::CommonTable, own: usize) -> Result<Rows> {
        let (first, (last, earlier)) = match &query.kind {
            QueryKind::With { with, body } => return self.with(with, |resolver| resolver.recursion(body, table, own)),
            QueryKind::SetOperations { first, rest } => match rest.split_last() {
                Some(split) if split.0.op == ast::SetOp::Union => (first, split),
                _ => return self.query(query),
            },
            _ => return self.query(query),
        };
        let seed = self.query(first).and_then(|first| self.set_operations(first, earlier))?;
        let mut scope: Scope = seed
            .scope
            .columns()
            .into_iter()
            .map(|column| Column { nullable: true, data_type: column.data_type.as_nullable(), ..column })
            .collect();
        self.rename_columns(&mut scope, &table.columns)?;
        let columns: Vec<_> = scope.columns().iter().map(Column::fresh).collect();
        self.common_tables[own].scope = Some(scope);
        let step = self.query(&last.right)?;
        let (id, span) = (self.common_tables[own].id, last.right.span);
        match self.common_tables[own].references {
            0 => return self.set_operation(seed, last, step),
            _ if !last.all => {
                return refuse("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "Recursion needs UNION ALL.", span);
            }
            _ => check_place(&step.plan, id, span)?,
        }
        let step = step.into_query();
        if step.columns.len() != columns.len() {
            let message =
                format!("This query has {} columns, but the first has {}.", step.columns.len(), columns.len());
            return refuse("NUM_COLUMNS_MISMATCH", message, span);
        }
        let types: Vec<_> = columns.iter().map(|column| column.data_type.clone()).collect();
        let merges = |(given, wanted): (&Column, &firesteel_types::DataType)| {
            firesteel_functions::common_type(&[given.data_type.clone(), wanted.clone()], self.settings).is_some()
        };
        if !step.columns.iter().zip(&types).all(merges) {
            return refuse(
                "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                "The types of this query differ from those of the first.",
                span,
            );
        }
        let (seed, step) = (
            self.cast_query(seed.into_query(), &types, CastMode::Implicit)?,
            self.cast_query(step, &types, CastMode::Implicit)?,
        );
        let limit =
            self.settings.get("spark.sql.cteRecursionLevelLimit").and_then(|limit| limit.trim().parse::<i32>().ok());
        let max_rounds = table.max_recursion.or(limit.map(i32::cast_unsigned)).unwrap_or(DEFAULT_MAX_ROUNDS);
        Ok(Rows::of(PlanKind::Recursion(Recursion { id, seed, step, columns, max_rounds }).into()))
    }

    pub(super) fn common_table(&mut self, name: &[Ident]) -> Result<Option<Rows>> {
        let [name] = name else { return Ok(None) };
        let Some(at) = self.common_tables.iter().rposition(|table| self.same_name(&table.name, &name.text)) else {
            return Ok(None);
        };
        let table = &mut self.common_tables[at];
        let Some(scope) = &table.scope else {
            let message = format!("`{}` can read itself only in the last query of a UNION ALL.", name.text);
            return refuse("INVALID_RECURSIVE_CTE", message, name.span);
        };
        let mut scope: Scope = scope
            .bindings
            .iter()
            .map(|binding| Binding { column: binding.column.fresh(), ..binding.clone() })
            .collect();
        scope.qualify([table.name.clone()].into());
        table.references += 1;
        let plan = PlanKind::CteRef { id: table.id, name: table.name.clone(), columns: scope.columns() };
        Ok(Some(Rows { plan: Plan::from(plan).at(name.span), scope }))
    }
}

/// Refuses a recursive reference whose rows could take rows away from the result.
fn check_place(plan: &Plan, id: CteId, span: Span) -> Result<()> {
    let references = |plan: &Plan| {
        let mut count = 0;
        plan.walk(&mut |node| {
            count += usize::from(matches!(*node.kind, PlanKind::CteRef { id: read, .. } if read == id))
        });
        count
    };
    let forbidden: Vec<&Plan> = match &*plan.kind {
        PlanKind::Aggregate(aggregate) if !aggregate.calls.is_empty() => vec![&aggregate.input],
        PlanKind::Sort { input, .. } | PlanKind::Window(Window { input, .. }) => vec![input],
        PlanKind::Join(join) => match join.kind {
            JoinKind::Inner => vec![],
            JoinKind::Right => vec![&join.left],
            JoinKind::Full => vec![&join.left, &join.right],
            _ => vec![&join.right],
        },
        _ => vec![],
    };
    if forbidden.into_iter().any(|input| references(input) > 0) {
        let message = "A recursive reference can be neither aggregated, sorted nor on the optional side of a join.";
        return refuse("INVALID_RECURSIVE_REFERENCE.PLACE", message, span);
    }
    recurse(|| plan.inputs().into_iter().try_for_each(|input| check_place(input, id, span)))
}
