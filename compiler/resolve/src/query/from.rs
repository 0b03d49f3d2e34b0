//! The `FROM` clause: its tables, their aliases and samples, and `LATERAL VIEW`.

use firesteel_diagnostic::{Result, recurse};
use firesteel_grammar::ast::{self, FactorKind, Ident, SampleMethod, Step};
use firesteel_logical::{Expr, Named, PlanKind};
use firesteel_types::{DataType, Value};

use crate::expr::{Generator, Site};
use crate::frame::Clause;
use crate::names::quoted;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Qualifier, Rows, Scope};

impl Resolver<'_> {
    pub(super) fn from(&mut self, relation: &ast::Relation) -> Result<Rows> {
        let first = self.factor(&relation.first)?;
        relation.steps.iter().try_fold(first, |rows, step| self.step(rows, step))
    }

    pub(super) fn step(&mut self, rows: Rows, step: &Step) -> Result<Rows> {
        match step {
            Step::Join(join) => self.join(rows, join).at(join.span),
            Step::LateralView(view) => self.lateral_view(rows, view).at(view.span),
            Step::Pivot(pivot) => self.pivot(rows, pivot).at(pivot.span),
            Step::Unpivot(unpivot) => self.unpivot(rows, unpivot).at(unpivot.span),
        }
    }

    pub(super) fn factor(&mut self, factor: &ast::Factor) -> Result<Rows> {
        let columns = factor.alias.as_ref().map_or(&[][..], |alias| &alias.columns);
        let mut rows = match &factor.kind {
            FactorKind::Table { name, as_of, options } => self.table(name, as_of.is_some(), options),
            FactorKind::Query(query) => self.query(query).map(|mut rows| {
                rows.scope.qualify(["__auto_generated_subquery_name".into()].into());
                rows
            }),
            FactorKind::Nested(relation) => recurse(|| self.from(relation)),
            FactorKind::Values(rows) => self.values(rows, columns),
            FactorKind::Function { name, arguments } => self.table_function(name, arguments, columns, factor.span),
        }
        .at(factor.span)?;
        if let Some(alias) = &factor.alias {
            rows.scope.qualify([alias.name.text.clone()].into());
            self.rename_columns(&mut rows.scope, columns)?;
        }
        match &factor.sample {
            Some(sample) => self.sample(rows, sample),
            None => Ok(rows),
        }
    }

    /// Does nothing if there are no `names`.
    pub(super) fn rename_columns(&self, scope: &mut Scope, names: &[Ident]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        scope.bindings.retain(|binding| !binding.hidden);
        if names.len() != scope.bindings.len() {
            let message = format!("There are {} names for {} columns.", names.len(), scope.bindings.len());
            return refuse("ASSIGNMENT_ARITY_MISMATCH", message, ast::span_of(names));
        }
        for (binding, name) in scope.bindings.iter_mut().zip(names) {
            (binding.column.name, binding.unnamed) = (name.text.clone(), false);
        }
        Ok(())
    }

    pub(super) fn sample(&mut self, rows: Rows, sample: &ast::Sample) -> Result<Rows> {
        let fraction = match &sample.method {
            SampleMethod::Percent(percent) => percent / 100.0,
            SampleMethod::Bucket { numerator, denominator } => f64::from(*numerator) / f64::from(*denominator),
            SampleMethod::Rows(count) => {
                let limit = Some(self.row_count(count, &rows)?);
                return Ok(Rows { plan: PlanKind::Limit { input: rows.plan, offset: 0, limit }.into(), ..rows });
            }
        };
        let seed = sample.seed.map(|seed| Expr::literal(Value::Int(seed.cast_signed()), DataType::Long));
        let keep =
            self.apply("<", [self.apply("rand", seed)?, Expr::literal(Value::Float(fraction), DataType::Double)])?;
        Ok(Rows { plan: rows.plan.filter([keep.at(sample.span)]), ..rows })
    }

    pub(super) fn lateral_view(&mut self, rows: Rows, view: &ast::LateralView) -> Result<Rows> {
        let name = self.name(&view.function)?;
        let site = Site { outer: view.outer, columns: Some(view.columns.len()), span: view.span };
        let generator =
            self.in_clause(Clause::Other, &rows.scope, |resolver| resolver.generator(&name, &view.arguments, site))?;
        let Some(mut generator) = generator else {
            self.callee(&name)?.ok_or_else(|| self.unresolved_routine(&name).with_class("ROUTINE_NOT_FOUND"))?;
            return refuse(
                "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
                format!("{} is no generator.", quoted(&name)),
                view.function.span(),
            );
        };
        generator.rename(&view.columns, "UDTF_ALIAS_NUMBER_MISMATCH")?;
        Ok(generated(rows, generator, view.alias.iter().map(|alias| alias.text.clone()).collect()))
    }
}

/// `rows`, each beside the rows that the generator makes of it.
pub(super) fn generated(mut rows: Rows, mut generator: Generator, qualifier: Qualifier) -> Rows {
    let mut computed = vec![];
    for (name, expr) in std::mem::take(&mut generator.outputs) {
        let mut named = Named::new(name, expr);
        match named.expr.as_column() {
            Some(id) => named.column.id = id,
            None => computed.push(named.clone()),
        }
        rows.scope.bindings.push(Binding { qualifier: qualifier.clone(), ..named.column.into() });
    }
    Rows { plan: generator.explode(rows.plan).extend(computed), ..rows }
}
