//! Functions about the session, the query or a type, and those that raise errors.

use firesteel_binding::rows::{collect, map};
use firesteel_binding::{Call, Family, Input, Operand, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::Volatility;
use firesteel_types::{DataType, Value};

use crate::Function;

pub(crate) const FAMILY: Family =
    Family { title: "The session and the query", parts: &[FUNCTIONS, crate::reflect::FUNCTIONS] };

const FUNCTIONS: &[Function] = &[
    Function::new("typeof(value: any) -> string", |call| Ok(text(&call.type_of(0).to_string())))
        .doc("The type, as a catalog writes it.")
        .example("typeof(array(1.5))", "array<decimal(2,1)>"),
    Function::new("raise_error(message: string) -> void", |call| call.with(raise()))
        .named("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, $0))")
        .doc("Fails the statement with this message.")
        .example("if(1 < 2, 'fine', raise_error('impossible'))", "fine"),
    Function::new("assert_true(condition: exactly boolean, message?: string) -> void", assert_true)
        .doc("Null if `condition` is true, and otherwise an error.")
        .example("assert_true(1 < 2)", "NULL"),
    Function::new("current_user or user or session_user() -> string", |_| {
        Ok(text(
            &["SPARK_USER", "USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default(),
        ))
    })
    .doc("The name of the user who runs the process.")
    .example("current_user() IS NOT NULL", "true"),
    Function::new("version() -> string", |_| Ok(text(concat!("4.1.4 firesteel-", env!("CARGO_PKG_VERSION")))))
        .doc("The version of Spark whose answers these are, and then the build.")
        .example("split(version(), ' ')[0]", "4.1.4"),
    Function::new("spark_partition_id() -> int", |call| per_row(call, |input, _| input.cx.morsel as i64))
        .named("SPARK_PARTITION_ID()")
        .doc("The number of the part of the input that the row is in.")
        .example("spark_partition_id()", "0"),
    Function::new("monotonically_increasing_id() -> bigint", |call| {
        per_row(call, |input, row| ((input.cx.morsel as i64) << 33) + input.cx.first_row as i64 + row as i64)
    })
    .doc("A number that grows from row to row, with gaps between parts of the input.")
    .example("monotonically_increasing_id()", "0"),
];

fn text(value: &str) -> Term {
    Term::literal(value.into(), DataType::String)
}

fn per_row(call: &mut Call<'_>, value: fn(Input<'_>, usize) -> i64) -> Result<Term> {
    call.volatility(Volatility::Volatile).with(batch(move |input| collect(input, None, |row| value(input, row))))
}

fn raise() -> firesteel_binding::Logic {
    let failing =
        map(|message: Option<&str>| Err::<bool, _>(Error::new("USER_RAISED_EXCEPTION", message.unwrap_or("null"))));
    batch(move |input| failing.run(input).map(|_| firesteel_vector::Vector::nulls_of(input.result, input.rows)))
        .sees_nulls()
        .making_nulls()
        .failing()
}

fn assert_true(call: &mut Call<'_>) -> Result<Term> {
    if call.args.len() == 1 {
        call.name_as("assert_true($0, '$0' is not true!)");
        call.args.push(Operand::literal(Value::from("The assertion is not true."), DataType::String));
    }
    let failure = raise().apply("raise_error", vec![call.term(1)], DataType::Null);
    Ok(Term::case(vec![(call.term(0), Term::null(DataType::Null))], failure))
}
