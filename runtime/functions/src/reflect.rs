//! `reflect`, for the static methods of the JDK that scripts commonly call. Each is bound as the function that does the same.

use firesteel_binding::cast::{CastMode, cast_term, strict_cast};
use firesteel_binding::{Call, Operand, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};

use crate::Function;

pub(crate) const FUNCTIONS: &[Function] =
    &[Function::new("reflect or java_method or try_reflect(class: const string, method: const string, arguments...: any) -> string", bind)
        .doc(
            "A static Java method, as a string. Built in are `URLDecoder.decode` and `URLEncoder.encode` in UTF-8, `UUID.randomUUID`, \
             `String.valueOf`, most of `Math`, and `toString`, `toHexString`, `toBinaryString` and `parseInt` or `parseLong` of `Integer` and `Long`.",
        )
        .example("reflect('java.net.URLDecoder', 'decode', 'a%20b', 'UTF-8')", "a b")];

fn bind(call: &mut Call<'_>) -> Result<Term> {
    use DataType::{Double, Int, Long, String};
    let [class, method] =
        [0, 1].map(|position| call.constant(position).and_then(Value::as_str).unwrap_or_default().to_owned());
    let (mut args, settings) = (call.args[2..].to_vec(), call.settings);
    let is_utf8 = |charset: &Operand| {
        charset
            .constant
            .as_ref()
            .and_then(Value::as_str)
            .is_some_and(|name| ["utf-8", "utf8"].contains(&&*name.to_lowercase()))
    };
    if class.starts_with("java.net.URL") && args.len() == 2 && is_utf8(&args[1]) {
        args.pop();
    }
    let types: Vec<_> = args.iter().map(|arg| arg.data_type().clone()).collect();
    let apply = |name: &str, terms: Vec<Term>| crate::delegate(name, terms, settings);
    let terms: Vec<_> = args.into_iter().map(|arg| arg.term).collect();
    let mode = if call.is_try() { CastMode::Try } else { CastMode::Explicit };
    let result = match (class.trim_start_matches("java.lang."), method.as_str(), &types[..]) {
        ("java.net.URLDecoder", "decode", [String]) => {
            apply(if call.is_try() { "try_url_decode" } else { "url_decode" }, terms)?
        }
        ("java.net.URLEncoder", "encode", [String]) => apply("url_encode", terms)?,
        ("java.util.UUID", "randomUUID", []) => apply("uuid", terms)?,
        ("java.util.UUID", "fromString", [String]) => {
            crate::encoding::canonical_uuid(call.is_try()).apply("uuid_from_string", terms, String)
        }
        ("String", "valueOf", [String | Int | Long | Double | DataType::Boolean])
        | ("Integer", "toString", [Int])
        | ("Long", "toString", [Long]) => terms[0].clone(),
        ("Long", "toBinaryString", [Long]) => apply("bin", terms)?,
        ("Long", "toHexString", [Long]) => apply("lower", vec![apply("hex", terms)?])?,
        ("Integer", name @ ("toBinaryString" | "toHexString"), [Int]) => {
            let unsigned = apply("&", vec![terms[0].clone(), Term::literal(Value::Int(u32::MAX.into()), Long)])?;
            apply("lower", vec![apply(if name == "toHexString" { "hex" } else { "bin" }, vec![unsigned])?])?
        }
        ("Integer", "parseInt" | "valueOf", [String]) => strict_cast(terms[0].clone(), &Int, mode, settings)?,
        ("Long", "parseLong" | "valueOf", [String]) => strict_cast(terms[0].clone(), &Long, mode, settings)?,
        ("Math", "random", []) => apply("rand", terms)?,
        ("Math", "max" | "min", [a @ (Int | Long), b]) if a == b => {
            apply(if method == "max" { "greatest" } else { "least" }, terms)?
        }
        ("Math", "abs", [Int | Long | Double]) | ("Math", "pow" | "atan2" | "hypot", [Double, Double]) => {
            apply(&method, terms)?
        }
        (
            "Math",
            "sqrt" | "cbrt" | "exp" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "rint" | "signum",
            [Double],
        ) => apply(&method, terms)?,
        ("Math", "floor", [Double]) => firesteel_binding::rows::map(f64::floor).apply("floor", terms, Double),
        ("Math", "ceil", [Double]) => firesteel_binding::rows::map(f64::ceil).apply("ceil", terms, Double),
        _ => return Err(Error::not_implemented(format_args!("This call of the Java method {class}.{method}"))),
    };
    cast_term(result, &String, CastMode::Implicit, settings)
}
