//! Powers, logarithms and trigonometry.
//!
//! Where Spark uses `StrictMath`, so that the last digit is that of fdlibm, these use `libm`, which descends from it.

use std::f64::consts::{E, LN_2, LOG10_E, PI};

use firesteel_binding::Term;
use firesteel_types::{DataType, Value};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("e() -> double", |_| Ok(Term::literal(Value::Float(E), DataType::Double)))
        .named("E()")
        .doc("The base of natural logarithms.")
        .example("e()", "2.718281828459045"),
    Function::new("pi() -> double", |_| Ok(Term::literal(Value::Float(PI), DataType::Double)))
        .named("PI()")
        .doc("The ratio of a circle's circumference to its diameter.")
        .example("pi()", "3.141592653589793"),
    Function::new("sqrt(x: double) -> double", |call| call.map(f64::sqrt))
        .named("SQRT($0)")
        .doc("The square root.")
        .example("sqrt(6.25)", "2.5"),
    Function::new("cbrt(x: double) -> double", |call| call.map(libm::cbrt))
        .named("CBRT($0)")
        .doc("The cube root.")
        .example("cbrt(-8)", "-2.0"),
    Function::new("power or pow(base: double, exponent: double) -> double", |call| {
        call.map(|base: f64, exponent: f64| match base.abs() == 1.0 && !exponent.is_finite() {
            true => f64::NAN,
            false => libm::pow(base, exponent),
        })
    })
    .named("POWER($*)")
    .doc("`base` to the power of `exponent`.")
    .example("power(2, 10)", "1024.0"),
    Function::new("hypot(x: double, y: double) -> double", |call| call.map(libm::hypot))
        .named("HYPOT($*)")
        .doc("The distance from the origin to the point.")
        .example("hypot(5, 12)", "13.0"),
    Function::new("exp(x: double) -> double", |call| call.map(libm::exp))
        .named("EXP($0)")
        .doc("e to the power of `x`.")
        .example("exp(2)", "7.38905609893065"),
    Function::new("expm1(x: double) -> double", |call| call.map(libm::expm1))
        .named("EXPM1($0)")
        .doc("`exp(x) - 1`, exact near zero too.")
        .example("expm1(1e-20)", "1.0E-20"),
    Function::new("ln or log(x: double) -> double", |call| {
        call.name_as(if call.name == "ln" { "ln($0)" } else { "LOG(E(), $0)" }).map(|x: f64| positive(x).map(libm::log))
    })
    .doc("The natural logarithm. Null unless `x` is positive, as all logarithms are.")
    .example("ln(0)", "NULL"),
    Function::new("log(base: double, x: double) -> double", |call| {
        call.map(|base: f64, x: f64| Some(libm::log(positive(x)?) / libm::log(positive(base)?)))
    })
    .named("LOG($*)")
    .doc("The logarithm to `base`.")
    .example("log(2, 32)", "5.0"),
    Function::new("log2(x: double) -> double", |call| call.map(|x: f64| Some(libm::log(positive(x)?) / LN_2)))
        .named("LOG2($0)")
        .doc("The logarithm to base 2.")
        .example("log2(8)", "3.0"),
    Function::new("log10(x: double) -> double", |call| call.map(|x: f64| positive(x).map(log10)))
        .named("LOG10($0)")
        .doc("The logarithm to base 10.")
        .example("log10(1000)", "3.0"),
    Function::new("log1p(x: double) -> double", |call| call.map(|x: f64| positive(x + 1.0).map(|_| libm::log1p(x))))
        .named("LOG1P($0)")
        .doc("`ln(1 + x)`, exact near zero too.")
        .example("log1p(1e-20)", "1.0E-20"),
    Function::new("sin(radians: double) -> double", |call| call.map(f64::sin))
        .named("SIN($0)")
        .doc("The sine.")
        .example("sin(pi() / 2)", "1.0"),
    Function::new("cos(radians: double) -> double", |call| call.map(f64::cos))
        .named("COS($0)")
        .doc("The cosine.")
        .example("cos(pi())", "-1.0"),
    Function::new("tan(radians: double) -> double", |call| call.map(f64::tan))
        .named("TAN($0)")
        .doc("The tangent.")
        .example("round(tan(1), 4)", "1.5574"),
    Function::new("cot(radians: double) -> double", |call| call.map(|x: f64| 1.0 / x.tan()))
        .named("COT($0)")
        .doc("The cotangent.")
        .example("cot(0)", "Infinity"),
    Function::new("sec(radians: double) -> double", |call| call.map(|x: f64| 1.0 / x.cos()))
        .named("SEC($0)")
        .doc("The secant.")
        .example("sec(pi())", "-1.0"),
    Function::new("csc(radians: double) -> double", |call| call.map(|x: f64| 1.0 / x.sin()))
        .named("CSC($0)")
        .doc("The cosecant.")
        .example("csc(pi() / 2)", "1.0"),
    Function::new("asin(x: double) -> double", |call| call.map(libm::asin))
        .named("ASIN($0)")
        .doc("The angle whose sine is `x`.")
        .example("asin(2)", "NaN"),
    Function::new("acos(x: double) -> double", |call| call.map(libm::acos))
        .named("ACOS($0)")
        .doc("The angle whose cosine is `x`.")
        .example("acos(-1)", "3.141592653589793"),
    Function::new("atan(x: double) -> double", |call| call.map(libm::atan))
        .named("ATAN($0)")
        .doc("The angle whose tangent is `x`.")
        .example("atan(1)", "0.7853981633974483"),
    Function::new("atan2(y: double, x: double) -> double", |call| {
        call.map(|y: f64, x: f64| libm::atan2(y + 0.0, x + 0.0))
    })
    .named("ATAN2($*)")
    .doc("The angle from the x axis to the point.")
    .example("atan2(1, 0)", "1.5707963267948966"),
    Function::new("sinh(x: double) -> double", |call| call.map(libm::sinh))
        .named("SINH($0)")
        .doc("The hyperbolic sine.")
        .example("sinh(1)", "1.1752011936438014"),
    Function::new("cosh(x: double) -> double", |call| call.map(cosh))
        .named("COSH($0)")
        .doc("The hyperbolic cosine.")
        .example("cosh(1)", "1.543080634815244"),
    Function::new("tanh(x: double) -> double", |call| call.map(tanh))
        .named("TANH($0)")
        .doc("The hyperbolic tangent.")
        .example("tanh(1)", "0.7615941559557649"),
    Function::new("asinh(x: double) -> double", |call| {
        call.map(
            |x: f64| {
                if x * x == f64::INFINITY { log_of_twice(x).copysign(x) } else { libm::log(x + (x * x + 1.0).sqrt()) }
            },
        )
    })
    .named("ASINH($0)")
    .doc("The inverse of `sinh`.")
    .example("asinh(0.75)", "0.6931471805599453"),
    Function::new("acosh(x: double) -> double", |call| {
        call.map(|x: f64| match x {
            ..1.0 => f64::NAN,
            _ if x * x == f64::INFINITY => log_of_twice(x),
            _ => libm::log(x + (x * x - 1.0).sqrt()),
        })
    })
    .named("ACOSH($0)")
    .doc("The inverse of `cosh`.")
    .example("acosh(1.25)", "0.6931471805599453"),
    Function::new("atanh(x: double) -> double", |call| call.map(|x: f64| 0.5 * (libm::log1p(x) - libm::log1p(-x))))
        .named("ATANH($0)")
        .doc("The inverse of `tanh`.")
        .example("atanh(1)", "Infinity"),
    Function::new("degrees(radians: double) -> double", |call| call.map(f64::to_degrees))
        .named("DEGREES($0)")
        .doc("The angle in degrees.")
        .example("degrees(pi() / 2)", "90.0"),
    Function::new("radians(degrees: double) -> double", |call| call.map(f64::to_radians))
        .named("RADIANS($0)")
        .doc("The angle in radians.")
        .example("radians(90)", "1.5707963267948966"),
    Function::new("signum or sign(x: double|year_month|day_time) -> double", |call| match call.type_of(0) {
        DataType::Double => call.map(|x: f64| if x == 0.0 { x } else { x.signum() }),
        _ => call.map(|x: i64| x.signum() as f64),
    })
    .named("SIGNUM($0)")
    .doc("-1, 0 or 1.")
    .example("sign(-3)", "-1.0"),
    Function::new("factorial(n: int) -> bigint", |call| {
        call.map(|n: i64| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))
    })
    .doc("The product of 1 to `n`. Null unless `n` is from 0 to 20.")
    .example("factorial(6)", "720"),
];

/// NaN passes, as it does in Spark.
fn positive(x: f64) -> Option<f64> {
    (x > 0.0 || x.is_nan()).then_some(x)
}

/// The power of two is taken out first and added back in two parts, so that powers of ten come out exact.
fn log10(x: f64) -> f64 {
    const LOG10_2: (f64, f64) = (0.301_029_995_663_611_77, 3.694_239_077_158_931e-13);
    if !x.is_finite() {
        return x;
    }
    let exponent = libm::ilogb(x) + i32::from(x < 1.0);
    let twos = f64::from(exponent);
    twos * LOG10_2.1 + LOG10_E * libm::log(libm::scalbn(x, -exponent)) + twos * LOG10_2.0
}

fn log_of_twice(x: f64) -> f64 {
    libm::log(x.abs()) + LN_2
}

fn cosh(x: f64) -> f64 {
    match x.abs() {
        small if small < 0.5 * LN_2 => {
            let t = libm::expm1(small);
            1.0 + t * t / (2.0 * (1.0 + t))
        }
        medium if medium < 22.0 => 0.5 * libm::exp(medium) + 0.5 / libm::exp(medium),
        _ => libm::cosh(x),
    }
}

fn tanh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        small if small < 1.0 => -libm::expm1(-2.0 * small) / (libm::expm1(-2.0 * small) + 2.0),
        large => 1.0 - 2.0 / (libm::expm1(2.0 * large) + 2.0),
    };
    magnitude.copysign(x)
}
