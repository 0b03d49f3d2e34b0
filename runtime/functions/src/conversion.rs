//! Casts that are written as functions.

use firesteel_binding::cast::CastMode;
use firesteel_binding::rows::write;
use firesteel_binding::{Argument, Call, Family, Term, default_timestamp_type};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType;

use crate::Function;

pub(crate) const FAMILY: Family = Family { title: "Conversion", parts: &[FUNCTIONS] };

const FUNCTIONS: &[Function] = &[
    cast_function("boolean(value: any) -> boolean").example("boolean('yes')", "true"),
    cast_function("tinyint(value: any) -> tinyint").example("tinyint('12')", "12"),
    cast_function("smallint(value: any) -> smallint").example("smallint(12.9)", "12"),
    cast_function("int(value: any) -> int").example("int(' 42 ')", "42"),
    cast_function("bigint(value: any) -> bigint").example("bigint(TIMESTAMP '1970-01-02 00:00:00')", "86400"),
    cast_function("float(value: any) -> float").example("float(16777217)", "1.6777216E7"),
    cast_function("double(value: any) -> double").example("double('1e3')", "1000.0"),
    cast_function("decimal(value: any) -> decimal(10,0)").example("decimal(2.5)", "3"),
    cast_function("date(value: any) -> date").example("date('2026-1-5 10:00')", "2026-01-05"),
    cast_function("binary(value: any) -> binary").example("binary('abc')", "abc"),
    cast_function("string(value: any) -> string").example("string(map(1, array(2, NULL)))", "{1 -> [2, null]}"),
    Function::new("timestamp(value: any) -> timestamp", |call| {
        bind_cast(call.returns(default_timestamp_type(call.settings)))
    })
    .named("$0")
    .doc("Short for a `CAST` to this type.")
    .example("timestamp('2026-01-05T10:00:00+01:00')", "2026-01-05 09:00:00"),
];

const fn cast_function(signature: &'static str) -> Function {
    Function::new(signature, bind_cast).named("$0").doc("Short for a `CAST` to this type.")
}

fn bind_cast(call: &mut Call<'_>) -> Result<Term> {
    Ok(call.args[0].cast_as(&call.result()?, CastMode::Explicit, call.settings)?.term)
}

/// Checks a string, `Argument(0)`, on its way into a `VARCHAR(length)` or, with `pad`, a `CHAR(length)`.
pub fn char_length_check(argument: &Argument, length: usize, pad: bool) -> Term {
    let logic = write(move |out: &mut Vec<u8>, text: &str| {
        let (kept, excess) = text.split_at(crate::string::byte_offset(text, length));
        if excess.bytes().any(|byte| byte != b' ') {
            return Err(Error::new(
                "EXCEED_LIMIT_LENGTH",
                format!("A string is longer than its column's {length} characters."),
            ));
        }
        out.extend_from_slice(kept.as_bytes());
        if pad {
            out.resize(out.len() + length - kept.chars().count(), b' ');
        }
        Ok(())
    });
    let name = if pad { "char_check" } else { "varchar_check" };
    logic.apply_with(name, vec![Term::argument(0, argument)], DataType::String, |function| {
        function.variant = format!("[{length}]").into();
    })
}
