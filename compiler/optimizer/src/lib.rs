//! Named rules that rewrite logical plans.
//!
//! [`rewrite`] removes what only names something: views, CTEs and SQL functions. [`optimize`] then runs [`RULES`] once,
//! in order. To add a rule, write a function and list it there.

mod aggregates;
mod aliases;
mod conditions;
mod ctes;
mod decorrelate;
mod early_grouping;
mod estimate;
mod inline;
mod joins;
mod limits;
mod prune;
mod pushdown;
mod set_ops;
mod share;
mod simplify;

use firesteel_diagnostic::Result;
use firesteel_logical::Query;
use firesteel_types::Settings;

pub use inline::rewrite;

pub struct Options<'a> {
    /// Without them a plan still runs, and gives the same rows.
    pub optional_rules: bool,
    pub settings: &'a Settings,
}

struct Rule {
    name: &'static str,
    /// Lowering cannot do without it.
    required: bool,
    apply: fn(&mut Query) -> Result<()>,
}

macro_rules! rule {
    (required $module:ident::$name:ident) => {
        Rule { name: stringify!($name), required: true, apply: $module::$name }
    };
    ($module:ident::$name:ident) => {
        Rule { name: stringify!($name), required: false, apply: $module::$name }
    };
}

const RULES: &[Rule] = &[
    rule!(simplify::fold_constants),
    rule!(required decorrelate::decorrelate_subqueries),
    rule!(required set_ops::expand_set_operations),
    rule!(ctes::inline_cheap_ctes),
    rule!(aliases::remove_aliases),
    rule!(pushdown::push_down_predicates),
    rule!(prune::prune_columns),
    rule!(share::share_subplans),
    rule!(limits::form_top_n),
    rule!(joins::order_joins),
    rule!(early_grouping::group_before_joining),
    rule!(aggregates::split_distinct_aggregates),
    rule!(joins::choose_build_sides),
];

/// The setting that switches optional rules off: their names, separated by commas.
const EXCLUDED_RULES: &str = "spark.sql.optimizer.excludedRules";

/// Optimizes a query that has been through [`rewrite`].
pub fn optimize(query: &mut Query, options: &Options<'_>) -> Result<()> {
    let excluded = options.settings.get(EXCLUDED_RULES).unwrap_or_default();
    let is_wanted = |rule: &&Rule| {
        rule.required || options.optional_rules && !excluded.split(',').any(|name| name.trim() == rule.name)
    };
    RULES.iter().filter(is_wanted).try_for_each(|rule| (rule.apply)(query))
}
