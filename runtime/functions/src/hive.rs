//! Functions that Hive has and Spark lacks. A resolver offers them only in Hive's dialect.

use firesteel_binding::{Call, Family, Operand, Term};
use firesteel_diagnostic::Result;
use firesteel_expr::CompareOp;
use firesteel_types::{DataType, Value};

use crate::Function;
use crate::operators::comparison::comparison;
use crate::string::case::push_char;
use crate::string::char_count;

pub(crate) const FAMILY: Family = Family { title: "In Hive's dialect only", parts: &[FUNCTIONS] };

const FUNCTIONS: &[Function] = &[
    Function::new("field(value: any, item: any, more...: any) -> int", field)
        .doc("The place of the first item that equals `value`, counted from 1; 0 if none does, or `value` is null.")
        .example("field('b', 'a', 'b')", "2"),
    Function::new("index(collection: exactly array|map, key: any)", |call| {
        crate::delegate(if matches!(call.type_of(0), DataType::Map(_)) { "try_element_at" } else { "get" }, call.terms(), call.settings)
    })
    .doc("An array's element counted from 0, or a map's value; null if there is none.")
    .example("index(array(1, 2), 5)", "NULL"),
    Function::new("mask_first_n(str: exactly string, n: int = 4) -> string", |call| mask(call, |at, _, n| at < n))
        .doc("`mask` of the first `n` characters.")
        .example("mask_first_n('Ab-12cdEF')", "Xx-n2cdEF"),
    Function::new("mask_last_n(str: exactly string, n: int = 4) -> string", |call| mask(call, |at, len, n| at + n >= len))
        .doc("`mask` of the last `n` characters.")
        .example("mask_last_n('Ab-12cdEF')", "Ab-12xxXX"),
    Function::new("mask_show_first_n(str: exactly string, n: int = 4) -> string", |call| mask(call, |at, _, n| at >= n))
        .doc("`mask` of all but the first `n` characters.")
        .example("mask_show_first_n('Ab-12cdEF')", "Ab-1nxxXX"),
    Function::new("mask_show_last_n(str: exactly string, n: int = 4) -> string", |call| mask(call, |at, len, n| at + n < len))
        .doc("`mask` of all but the last `n` characters.")
        .example("mask_show_last_n('Ab-12cdEF', 3)", "Xx-nnxdEF"),
    Function::new(
        "floor_year or floor_quarter or floor_month or floor_week or floor_day or floor_hour or floor_minute or floor_second(time: timestamp) -> timestamp",
        |call| {
            let unit = Term::literal(call.name.trim_start_matches("floor_").into(), DataType::String);
            crate::delegate("date_trunc", vec![unit, call.term(0)], call.settings)
        },
    )
    .doc("`date_trunc` to the unit in the name.")
    .example("floor_week(TIMESTAMP '2026-03-12 10:11:12')", "2026-03-09 00:00:00"),
];

fn field(call: &mut Call<'_>) -> Result<Term> {
    let place = |position: usize| Term::literal(Value::Int(position as i64), DataType::Int);
    let branch = |(position, item): (usize, &Operand)| {
        Ok((comparison(call, CompareOp::Eq, &call.args[0], item)?, place(position)))
    };
    Ok(Term::case(call.args.iter().enumerate().skip(1).map(branch).collect::<Result<_>>()?, place(0)))
}

/// `is_masked` is given a character's position, the string's length, and `n`.
fn mask(call: &mut Call<'_>, is_masked: fn(usize, usize, usize) -> bool) -> Result<Term> {
    call.write(move |out: &mut Vec<u8>, text: &str, n: i32| {
        let len = char_count(text);
        for (at, c) in text.chars().enumerate() {
            let classes = [(c.is_uppercase(), 'X'), (c.is_lowercase(), 'x'), (c.is_numeric(), 'n')];
            let replacement =
                classes.into_iter().find(|&(is_of_class, _)| is_of_class && is_masked(at, len, n.max(0) as usize));
            push_char(out, replacement.map_or(c, |(_, replacement)| replacement));
        }
    })
}
