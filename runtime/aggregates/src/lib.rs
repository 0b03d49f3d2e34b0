//! Spark's aggregate functions, declared as the scalar ones are.

mod aggregation;
mod choice;
mod collect;
mod count;
mod distinct_estimate;
mod extreme;
mod fold;
mod jvm_order;
mod quantile;
mod statistics;
mod sum;
mod summary;
mod totals;

use std::sync::{Arc, LazyLock};

pub use aggregation::Aggregation;
use firesteel_binding::{Argument, Declaration, Family, Naming, Registry, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::AggregateFunction;
use firesteel_types::{DataType, Settings, Value};
use firesteel_vector::SortOrder;

type Function = Declaration<Aggregation>;

/// Each example is run over the rows `(x, y, s)` of [`EXAMPLE_TABLE`].
pub const FAMILY: Family<Aggregation> = Family {
    title: "Aggregates",
    parts: &[
        count::FUNCTIONS,
        distinct_estimate::FUNCTIONS,
        sum::FUNCTIONS,
        extreme::FUNCTIONS,
        choice::FUNCTIONS,
        collect::FUNCTIONS,
        quantile::FUNCTIONS,
        statistics::FUNCTIONS,
        summary::FUNCTIONS,
    ],
};

pub const EXAMPLE_TABLE: &str = "VALUES (NULL, 1, 'a'), (2, 4, 'b'), (2, 6, NULL), (8, 2, 'c') AS t(x, y, s)";

static REGISTRY: LazyLock<Registry<Aggregation>> = LazyLock::new(|| Registry::new(&[FAMILY]));

/// What a call says besides its arguments.
#[derive(Clone, Debug, Default)]
pub struct AggregateOptions {
    pub distinct: bool,
    /// `IGNORE NULLS` or `RESPECT NULLS`.
    pub ignore_nulls: Option<bool>,
    /// The orders of `WITHIN GROUP (ORDER BY ...)`, whose keys are the last arguments.
    pub within_group: Vec<SortOrder>,
}

#[derive(Clone, Debug)]
pub struct BoundAggregate {
    pub function: Arc<AggregateFunction>,
    pub args: Vec<Term>,
    /// The order in which the function must see each group's rows.
    pub order: Vec<(Term, SortOrder)>,
    pub data_type: DataType,
    pub nullable: bool,
    /// Includes `DISTINCT` and `WITHIN GROUP`.
    pub naming: Naming,
}

pub fn is_aggregate(name: &str) -> bool {
    !describe(name).is_empty()
}

pub fn aggregate_names() -> impl Iterator<Item = &'static str> {
    REGISTRY.names()
}

pub fn describe(name: &str) -> &'static [&'static Declaration<Aggregation>] {
    REGISTRY.forms(name)
}

/// `count(*)` is `count` of no arguments.
pub fn bind_aggregate(
    name: &str,
    arguments: &[Argument],
    options: &AggregateOptions,
    settings: &Settings,
) -> Result<BoundAggregate> {
    let name = name.to_ascii_lowercase();
    let flag = |value: bool| Argument::literal(Value::Boolean(value), DataType::Boolean);
    let first_key = arguments.len().saturating_sub(options.within_group.len());
    let (mut arguments, mut order) = (arguments.to_vec(), Vec::new());
    match (name.as_str(), &options.within_group[..], options.ignore_nulls) {
        ("first" | "first_value" | "last" | "last_value" | "any_value", [], Some(ignore)) if arguments.len() == 1 => {
            arguments.push(flag(ignore));
        }
        ("first" | "first_value" | "last" | "last_value" | "any_value", [], _) => {}
        (_, _, Some(_)) => return Err(unsupported_syntax(&name, "IGNORE NULLS or RESPECT NULLS")),
        ("listagg" | "string_agg", orders, _) => {
            let keys = arguments.split_off(first_key);
            order = keys
                .iter()
                .enumerate()
                .map(|(at, key)| Term::argument(first_key + at, key))
                .zip(orders.to_vec())
                .collect();
        }
        ("percentile_cont" | "percentile_disc" | "mode", [_, ..], _) if options.distinct => {
            return Err(bad_within_group(
                "INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED",
                &name,
                "cannot have DISTINCT",
            ));
        }
        ("percentile_cont" | "percentile_disc", [only], _) => arguments.push(flag(only.descending)),
        ("mode", [only], _) if first_key == 0 => arguments.extend([flag(true), flag(only.descending)]),
        ("mode", [], _) if !arguments.is_empty() => {}
        ("percentile_cont" | "percentile_disc" | "mode", ..) => {
            let class = "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS";
            return Err(bad_within_group(class, &name, "needs WITHIN GROUP with one key"));
        }
        (_, [_, ..], _) => return Err(unsupported_syntax(&name, "WITHIN GROUP")),
        _ => {}
    }
    let name = if order.is_empty() { name.as_str() } else { "listagg" };
    let (declaration, mut call) = REGISTRY.resolve(name, &arguments, settings)?;
    if options.distinct {
        call.name_as(&format!("{name}(DISTINCT $*)"));
    }
    call.keep_name();
    let aggregation = (declaration.bind)(&mut call)?;
    let naming = [call.naming(), order_naming(&order, first_key)].into_iter().collect();
    let (nullable, function) = (aggregation.nullable, Arc::new(aggregation.into_function(call.canonical_name)));
    Ok(BoundAggregate { function, args: call.terms(), order, data_type: call.result()?, nullable, naming })
}

fn order_naming(order: &[(Term, SortOrder)], first_key: usize) -> Naming {
    let key = |(at, (_, order)): (usize, &(Term, SortOrder))| {
        let (direction, nulls) =
            (if order.descending { "DESC" } else { "ASC" }, if order.nulls_first { "FIRST" } else { "LAST" });
        Naming::template(&format!("$0 {direction} NULLS {nulls}"), &[Naming::argument(first_key + at)])
    };
    let keys: Vec<_> = order.iter().enumerate().map(key).collect();
    Naming::template(if keys.is_empty() { "" } else { " WITHIN GROUP (ORDER BY $*)" }, &keys)
}

fn unsupported_syntax(name: &str, syntax: &str) -> Error {
    Error::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", format!("`{name}` does not take {syntax}."))
}

fn bad_within_group(class: &'static str, name: &str, fault: &str) -> Error {
    Error::new(class, format!("`{name}` {fault}."))
}
