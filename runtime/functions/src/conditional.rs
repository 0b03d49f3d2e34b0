//! Functions that choose among their arguments.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, UInt32Array};
use firesteel_binding::coercion::{common_type, common_type_without_strings};
use firesteel_binding::{Call, Family, Naming, Operand, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{CompareOp, compare};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Vector, concat, gather, true_bits};

use crate::Function;
use crate::operators::comparison::comparison;

pub(crate) const FAMILY: Family = Family { title: "Conditions and nulls", parts: &[FUNCTIONS] };

const FUNCTIONS: &[Function] = &[
    Function::new("when(condition: any, result: any, more...: any)", bind_case)
        .doc("`CASE`: the result of the first true condition, or else what follows `ELSE`, or else null.")
        .example("CASE WHEN 1 > 2 THEN 'a' WHEN 2 > 1 THEN 'b' END", "b"),
    Function::new("if(condition: exactly boolean, then: any, otherwise: any)", |call| {
        call.unify(1..3)?;
        Ok(Term::case(vec![(call.term(0), call.term(1))], call.term(2)))
    })
    .named("(IF($*))")
    .doc("`then` if the condition is true; `otherwise` if it is false or null.")
    .example("if(NULL, 1, 2)", "2"),
    Function::new("coalesce(value: any, more...: any)", coalesce)
        .doc("The first argument that is not null. Those after it are not evaluated.")
        .example("coalesce(NULL, 1, 2.5)", "1.0"),
    Function::new("nvl or ifnull(value: any, fallback: any)", coalesce)
        .doc("`value`, or `fallback` if it is null.")
        .example("nvl(NULL, 'none')", "none"),
    Function::new("nvl2(test: any, present: any, absent: any)", |call| {
        call.unify(1..3)?;
        Ok(Term::case(vec![(call.term(0).null_test(), call.term(2))], call.term(1)))
    })
    .doc("`present` if `test` is not null, and `absent` if it is.")
    .example("nvl2(NULL, 'yes', 'no')", "no"),
    Function::new("nullif(value: any, unwanted: any)", |call| null_if(call, &call.args[1]))
        .doc("Null if the two are equal, and otherwise `value`.")
        .example("nullif('', '')", "NULL"),
    Function::new("nullifzero(value: any)", |call| null_if(call, &zero()))
        .doc("Null for zero, and otherwise `value`.")
        .example("nullifzero(0.0)", "NULL"),
    Function::new("zeroifnull(value: any)", |call| {
        call.keep_name().args.push(zero());
        coalesce(call)
    })
    .doc("Zero for null, and otherwise `value`.")
    .example("zeroifnull(NULL)", "0"),
    Function::new("decode(value: any, search: any, result: any, more...: any)", bind_decode)
        .doc("The result after the first search that equals `value`, null included. A last, unpaired argument is the default.")
        .example("decode(2, 1, 'one', 2, 'two', 'many')", "two"),
    Function::new("isnan(value: double|float) -> boolean", |call| call.map(|value: Option<f64>| value.is_some_and(f64::is_nan)))
        .doc("Whether `value` is NaN. False for null.")
        .example("isnan(double('nan'))", "true"),
    Function::new("nanvl(value: double|float, fallback: double|float)", |call| {
        let common = call.unify(0..2)?;
        let is_nan = firesteel_binding::rows::map(f64::is_nan).apply("isnan", vec![call.term(0)], DataType::Boolean);
        Ok(Term { data_type: common, ..Term::case(vec![(is_nan, call.term(1))], call.term(0)) })
    })
    .doc("`value`, or `fallback` if it is NaN.")
    .example("nanvl(double('nan'), 0)", "0.0"),
    Function::new("greatest(first: any, second: any, more...: any)", |call| extreme(call, Ordering::Greater))
        .doc("The greatest argument that is not null.")
        .example("greatest(3, NULL, 7)", "7"),
    Function::new("least(first: any, second: any, more...: any)", |call| extreme(call, Ordering::Less))
        .doc("The least argument that is not null.")
        .example("least('pear', 'fig', NULL)", "fig"),
];

fn zero() -> Operand {
    Operand::literal(Value::Int(0), DataType::Int)
}

fn coalesce(call: &mut Call<'_>) -> Result<Term> {
    call.unify(0..call.args.len())?;
    Ok(Term::coalesce(call.terms()))
}

fn null_if(call: &Call<'_>, unwanted: &Operand) -> Result<Term> {
    let is_unwanted = comparison(call, CompareOp::Eq, &call.args[0], unwanted)?;
    Ok(Term::case(vec![(is_unwanted, Term::null(call.type_of(0)))], call.term(0)))
}

fn bind_case(call: &mut Call<'_>) -> Result<Term> {
    let names: Vec<_> = call.args.iter().map(|arg| arg.naming.clone()).collect();
    let clause =
        |names: &[Naming]| Naming::template(if names.len() == 2 { " WHEN $0 THEN $1" } else { " ELSE $0" }, names);
    let clauses = names.chunks(2).map(clause);
    call.set_naming([Naming::text("CASE")].into_iter().chain(clauses).chain([Naming::text(" END")]).collect());
    let mut conditions = Vec::new();
    for pair in call.args.as_chunks::<2>().0 {
        if !matches!(pair[0].data_type(), DataType::Boolean | DataType::Null) {
            let message = format!("A condition of CASE must be BOOLEAN, not {}.", pair[0].data_type().sql());
            return Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
        }
        conditions.push(pair[0].cast(&DataType::Boolean, call.settings)?.term);
    }
    choose(call, 0, conditions)
}

fn bind_decode(call: &mut Call<'_>) -> Result<Term> {
    let pairs = call.args[1..].as_chunks::<2>().0.iter();
    let conditions = pairs.map(|[search, _]| comparison(call, CompareOp::NullSafeEq, &call.args[0], search));
    let conditions = conditions.collect::<Result<_>>()?;
    if call.args.len() % 2 == 1 {
        call.keep_name().args.push(Operand::literal(Value::Null, DataType::String));
    }
    choose(call, 1, conditions)
}

/// From `first` on, the arguments are pairs whose second is a result, and then perhaps a default.
fn choose(call: &mut Call<'_>, first: usize, conditions: Vec<Term>) -> Result<Term> {
    let after_pairs = first + 2 * conditions.len();
    let results = (first + 1..after_pairs).step_by(2);
    let common = call.unify_by(results.clone().chain(after_pairs..call.args.len()), common_type)?;
    let otherwise = call.args.get(after_pairs).map_or_else(|| Term::null(common), |arg| arg.term.clone());
    Ok(Term::case(conditions.into_iter().zip(results.map(|position| call.term(position))).collect(), otherwise))
}

/// The common case, of integers that are never null.
fn extreme_integers<T: ArrowPrimitiveType<Native: Ord>>(
    a: &ArrayRef,
    b: &ArrayRef,
    wanted: Ordering,
) -> Option<Vector> {
    let (a, b) = (a.as_primitive_opt::<T>()?, b.as_primitive_opt::<T>()?);
    let pairs = a.values().iter().zip(b.values().iter());
    (a.null_count() + b.null_count() == 0).then(|| {
        let values = match wanted {
            Ordering::Less => pairs.map(|(&a, &b)| a.min(b)).collect(),
            _ => pairs.map(|(&a, &b)| a.max(b)).collect(),
        };
        Vector::flat(PrimitiveArray::<T>::new(values, None))
    })
}

fn extreme(call: &mut Call<'_>, wanted: Ordering) -> Result<Term> {
    let common = call.unify_by(0..call.args.len(), common_type_without_strings)?;
    call.require_orderable(&common)?;
    let beats = if wanted == Ordering::Less { CompareOp::Less } else { CompareOp::Greater };
    let logic = batch(move |input| {
        let mut best = input.args[0].clone();
        for other in &input.args[1..] {
            let (a, b) = (best.flatten(), other.flatten());
            let integers = extreme_integers::<Int32Type>(&a, &b, wanted);
            if let Some(integers) = integers.or_else(|| extreme_integers::<Int64Type>(&a, &b, wanted)) {
                best = integers;
                continue;
            }
            let mut wins = true_bits(&compare(beats, other, &best));
            if let Some(nulls) = best.nulls() {
                wins = &wins | &!nulls.inner();
            }
            let picks = wins.iter().enumerate().map(|(row, wins)| (row + usize::from(wins) * input.rows) as u32);
            let both = concat(&[a, b], input.result)?;
            best = Vector::Flat(gather(&both, &UInt32Array::from_iter_values(picks)));
        }
        Ok(best)
    });
    let nullable = call.args.iter().all(|arg| arg.nullable);
    Ok(Term { nullable, ..call.returns(common).with(logic.sees_nulls())? })
}
