//! Spark's scalar functions and operators, and the entry points by which a resolver binds calls, casts and literals.
//!
//! Each family's module lists its functions. One entry there is all that a function has: the registry, the manual and
//! the tests of its example derive from it.

mod collection;
mod conditional;
mod conversion;
mod datetime;
mod document;
mod encoding;
mod format;
mod hive;
mod math;
mod operators;
mod reflect;
mod regexp;
mod session;
mod string;

use std::sync::LazyLock;

pub use collection::access::{field, subscript};
pub use conversion::char_length_check;
pub use firesteel_binding::cast::{CastMode, cast};
pub use firesteel_binding::coercion::{
    common_type, common_type as in_type, common_type_without_strings as inline_table_type, comparison_type,
};
pub use firesteel_binding::text::{TextStyle, TextWriter};
pub use firesteel_binding::{
    Argument, Bound, Declaration, Family, Naming, ResolveLambda, Term, TermKind, default_timestamp_type,
    interval_literal, literal_name, literal_sql, multi_unit_interval, number_literal, typed_literal,
};
use firesteel_binding::{Call, Registry};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::Settings;

type Function = Declaration<Term>;

pub const FAMILIES: &[Family] = &[
    operators::FAMILY,
    conditional::FAMILY,
    conversion::FAMILY,
    math::FAMILY,
    string::FAMILY,
    regexp::FAMILY,
    format::FAMILY,
    encoding::FAMILY,
    datetime::FAMILY,
    collection::FAMILY,
    document::FAMILY,
    session::FAMILY,
    hive::FAMILY,
];

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(FAMILIES));

/// Spark's scalar functions that have no declaration here. A name that ends in `*` stands for all that begin so.
const UNBUILT: &str = "approx_top_k* collate collation count_min_sketch from_avro from_protobuf hll_* input_file_* kll_* \
    schema_of_avro session_window st_* theta_* to_avro to_protobuf window window_time";

/// The functions of the type TIME, which Spark 4.1 has switched off.
const OF_TIME: [&str; 7] = ["current_time", "make_time", "time", "time_diff", "time_trunc", "to_time", "try_to_time"];

fn is_unbuilt(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let matches = |known: &str| known.strip_suffix('*').map_or(known == name, |prefix| name.starts_with(prefix));
    UNBUILT.split_whitespace().any(matches)
}

fn is_of_time(name: &str) -> bool {
    OF_TIME.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether Spark has a scalar function or operator of this name.
pub fn is_function(name: &str) -> bool {
    (!describe(name).is_empty() && !is_hive_function(name)) || is_unbuilt(name) || is_of_time(name)
}

/// Whether Hive has a function of this name that Spark lacks. [`bind`] takes those too.
pub fn is_hive_function(name: &str) -> bool {
    hive::FAMILY.declarations().flat_map(|form| form.signature.names()).any(|known| known.eq_ignore_ascii_case(name))
}

/// The names of Spark's functions that are built.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    REGISTRY.names().filter(|name| !is_hive_function(name))
}

/// The forms of a function; none if it is not built.
pub fn describe(name: &str) -> &'static [&'static Declaration] {
    REGISTRY.forms(name)
}

/// Binds a call of a function or an operator.
pub fn bind(name: &str, arguments: &[Argument], settings: &Settings) -> Result<Bound> {
    bind_higher_order(name, arguments, settings, &mut |_, _| Err(Error::internal("Nothing resolves this lambda.")))
}

/// As [`bind`], for a call that may have lambdas among its arguments.
pub fn bind_higher_order(
    name: &str,
    arguments: &[Argument],
    settings: &Settings,
    resolve_lambda: ResolveLambda<'_>,
) -> Result<Bound> {
    if describe(name).is_empty() && is_unbuilt(name) {
        return Err(Error::not_implemented(format_args!("The function `{name}`")));
    }
    if is_of_time(name) {
        return Err(Error::new("UNSUPPORTED_TIME_TYPE", "The type TIME is not supported, as in Spark 4.1."));
    }
    let (declaration, mut call): (_, Call<'_>) = REGISTRY.resolve(name, arguments, settings)?;
    call.resolve_lambda = Some(resolve_lambda);
    let term = (declaration.bind)(&mut call)?;
    Ok(Bound { term, naming: call.naming() })
}

/// A call of another function, for a binder that has nothing to add to it.
fn delegate(name: &str, terms: Vec<Term>, settings: &Settings) -> Result<Term> {
    let arguments: Vec<_> = terms.iter().map(|term| Argument::new(term.data_type.clone(), term.nullable)).collect();
    Ok(bind(name, &arguments, settings)?.term.substituted(&terms))
}
