//! Functions that take lambdas. A lambda's body runs once for a batch, over the elements of all its rows.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int32Array, UInt32Array};
use firesteel_binding::coercion::same_structure;
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::collect;
use firesteel_binding::{Call, Input, Term, TermKind};
use firesteel_diagnostic::Result;
use firesteel_expr::{BoundLambda, Context, LambdaKernel, ScalarFunction, ScalarKernel, Volatility};
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, Vector, concat, gather, gather_slice, interleave, null_array, true_bits, with_nulls};

use super::array_type;
use super::construct::zip;
use super::maps::{MapMaker, map_type};
use super::sets::Seen;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("transform(array: array, function: lambda)", |call| {
        over_elements(call, true)?;
        call.returns(DataType::array(call.type_of(1), call.args[1].nullable));
        per_entry(call, |_, lists, results| Ok(Lists { elements: results.flatten(), ..lists }.into_array().into()))
    })
    .doc("The array of `function(element)`, or of `function(element, index)` with indexes from 0.")
    .example("transform(array(10, 20), (x, i) -> x + i)", "[10,21]"),
    Function::new("filter(input: array, condition: lambda) -> input", |call| {
        over_elements(call, true)?;
        per_entry(condition(call)?, keep)
    })
    .doc("The elements for which `condition` is true. It may take the index too.")
    .example("filter(array(1, 2, 3), x -> x != 2)", "[1,3]"),
    Function::new("exists(array: array, condition: lambda) -> boolean", |call| quantifier(call, true))
        .doc("Whether `condition` is true for any element. Null if for none, and it is null for one.")
        .example("exists(array(1, 2), x -> x > 1)", "true"),
    Function::new("forall(array: array, condition: lambda) -> boolean", |call| quantifier(call, false))
        .doc("Whether `condition` is true for all elements. Null if it is false for none, and null for one.")
        .example("forall(array(1, NULL), x -> x > 0)", "NULL"),
    Function::new("aggregate or reduce(array: array, start: any, merge: lambda, finish?: lambda)", aggregate)
        .doc("Folds the elements into `start` with `merge(state, element)`, and gives the last state or `finish(state)`.")
        .example("aggregate(array(1, 2, 3), 0, (sum, x) -> sum + x, sum -> sum * 10)", "60"),
    Function::new("zip_with(a: array, b: array, function: lambda)", zip_with)
        .doc("The array of `function` of the elements at each place. The shorter array is filled with nulls.")
        .example("zip_with(array(1, 2), array(10), (x, y) -> x + y)", "[11,null]"),
    Function::new("map_filter(input: map, condition: lambda) -> input", |call| per_entry(condition(over_entries(call)?)?, keep))
        .doc("The entries for which `condition(key, value)` is true.")
        .example("map_filter(map(1, 1, 2, 5), (k, v) -> v > k)", "{2:5}"),
    Function::new("transform_keys(map: map, function: lambda)", |call| {
        let of = map_type(over_entries(call)?, 0);
        let maker = MapMaker::new(call, call.type_of(1), of.value, of.value_contains_null)?;
        per_entry(call, move |input, maps, keys| maker.make(Lists { elements: keys.flatten(), ..maps }, input))
    })
    .doc("The map with each key replaced by `function(key, value)`.")
    .example("transform_keys(map('a', 1), (k, v) -> upper(k))", "{\"A\":1}"),
    Function::new("transform_values(map: map, function: lambda)", |call| {
        let key = map_type(over_entries(call)?, 0).key;
        call.returns(DataType::map(key, call.type_of(1), call.args[1].nullable));
        per_entry(call, |_, maps, values| Ok(Lists { values: Some(values.flatten()), ..maps }.into_array().into()))
    })
    .doc("The map with each value replaced by `function(key, value)`.")
    .example("transform_values(map('a', 1), (k, v) -> v + 1)", "{\"a\":2}"),
    Function::new("map_zip_with(a: map, b: map, function: lambda)", map_zip_with)
        .doc("For each key of either map, `function(key, value in a, value in b)`.")
        .example("map_zip_with(map(1, 1), map(1, 2, 2, 3), (k, x, y) -> nvl(x, 0) + y)", "{1:3,2:3}"),
];

/// A lambda of a running call, or the plain expression that stands in its place.
pub(super) struct Body<'a> {
    source: Source<'a>,
    result: &'a DataType,
    cx: &'a Context,
}

enum Source<'a> {
    Lambda(&'a BoundLambda<'a>),
    Plain(&'a Vector),
}

impl Body<'_> {
    pub fn call(&self, parameters: &[Vector], owners: &UInt32Array) -> Result<Vector> {
        match self.source {
            _ if owners.is_empty() => Ok(null_array(self.result, 0).into()),
            Source::Lambda(lambda) => lambda.call(parameters, owners, self.cx),
            Source::Plain(values) => Ok(values.select(owners)),
        }
    }
}

struct HigherOrder<F> {
    run: F,
    types: Vec<DataType>,
    result: DataType,
    /// For each argument after the ordinary ones, whether it is a lambda.
    is_lambda: Vec<bool>,
}

impl<F: Fn(Input<'_>, &[Body<'_>]) -> Result<Vector> + Send + Sync> LambdaKernel for HigherOrder<F> {
    fn evaluate(&self, args: &[Vector], lambdas: &[BoundLambda<'_>], rows: usize, cx: &Context) -> Result<Vector> {
        let (types, body_types) = self.types.split_at(self.types.len() - self.is_lambda.len());
        let (args, plain) = args.split_at(types.len());
        let (mut lambdas, mut plain) = (lambdas.iter().map(Source::Lambda), plain.iter().map(Source::Plain));
        let sources =
            self.is_lambda.iter().filter_map(|&is_lambda| if is_lambda { lambdas.next() } else { plain.next() });
        let bodies: Vec<_> = sources.zip(body_types).map(|(source, result)| Body { source, result, cx }).collect();
        (self.run)(Input { args, types, result: &self.result, rows, cx }, &bodies)
    }
}

/// The call, whose arguments from `first_lambda` on are lambdas.
pub(super) fn higher_order(
    call: &mut Call<'_>,
    first_lambda: usize,
    run: impl Fn(Input<'_>, &[Body<'_>]) -> Result<Vector> + Send + Sync + 'static,
) -> Result<Term> {
    let mut terms = call.terms();
    for (position, arg) in call.args.iter().enumerate().filter(|(_, arg)| arg.lambda_arity.is_some()) {
        terms[position].kind = TermKind::Lambda(position, Box::new(arg.term.clone()));
    }
    let kernel = HigherOrder {
        run,
        types: terms.iter().map(|term| term.data_type.clone()).collect(),
        result: call.result()?,
        is_lambda: call.args[first_lambda..].iter().map(|arg| arg.lambda_arity.is_some()).collect(),
    };
    let function = ScalarFunction {
        name: call.canonical_name,
        variant: "".into(),
        volatility: Volatility::Immutable,
        strict: false,
        fallible: true,
        kernel: ScalarKernel::HigherOrder(Arc::new(kernel)),
    };
    let nullable = call.args[..first_lambda].iter().any(|arg| arg.nullable) || !call.result()?.is_nested();
    Ok(Term { kind: TermKind::Call(Arc::new(function), terms), data_type: call.result()?, nullable })
}

fn over_elements(call: &mut Call<'_>, with_index: bool) -> Result<()> {
    let array = array_type(call, 0);
    let parameters = [(array.element, array.contains_null), (DataType::Int, false)];
    call.lambda(1, &parameters[..1 + usize::from(with_index)], with_index.into())
}

fn over_entries<'c, 'a>(call: &'c mut Call<'a>) -> Result<&'c mut Call<'a>> {
    let of = map_type(call, 0);
    call.lambda(1, &[(of.key, false), (of.value, of.value_contains_null)], 0).map(|()| call)
}

fn condition<'c, 'a>(call: &'c mut Call<'a>) -> Result<&'c mut Call<'a>> {
    match call.type_of(1) {
        DataType::Boolean | DataType::Null => call.cast(1, &DataType::Boolean).map(|()| call),
        _ => Err(call.unexpected_types()),
    }
}

/// Runs the lambda on each element and its index, or each key and value, and lets `finish` make the result.
fn per_entry(
    call: &mut Call<'_>,
    finish: impl Fn(Input<'_>, Lists, Vector) -> Result<Vector> + Send + Sync + 'static,
) -> Result<Term> {
    let wants_second = call.args[1].lambda_arity == Some(2);
    higher_order(call, 1, move |input, bodies| {
        let lists = Lists::live(&input.array(0));
        let indexes = || {
            Arc::new(Int32Array::from_iter_values(lists.offsets.lengths().flat_map(|len| 0..len as i32))) as ArrayRef
        };
        let second = wants_second.then(|| lists.values.clone().unwrap_or_else(indexes));
        let parameters: Vec<_> = [lists.elements.clone()].into_iter().chain(second).map(Vector::Flat).collect();
        let results = bodies[0].call(&parameters, &lists.owners())?;
        finish(input, lists, results)
    })
}

fn keep(input: Input<'_>, lists: Lists, verdicts: Vector) -> Result<Vector> {
    let kept = true_bits(&verdicts);
    let picked = Picks::per_row(input.rows, lists.nulls.clone(), |row, picks| {
        picks.extend(lists.range(row).filter(|&at| kept.value(at)));
        Ok(true)
    });
    Ok(picked?.like(&lists).into())
}

/// One element for which the condition is `decisive` settles the answer.
fn quantifier(call: &mut Call<'_>, decisive: bool) -> Result<Term> {
    use firesteel_binding::rows::Read;
    over_elements(call, false)?;
    per_entry(condition(call)?, move |input, lists, verdicts| {
        let verdicts = Option::<bool>::column(&verdicts);
        collect(input, lists.nulls.clone(), |row| {
            let has = |wanted| lists.range(row).any(|at| Option::<bool>::get(&verdicts, at) == wanted);
            if has(Some(decisive)) { Some(decisive) } else { (!has(None)).then_some(!decisive) }
        })
    })
}

fn aggregate(call: &mut Call<'_>) -> Result<Term> {
    let (array, state) = (array_type(call, 0), call.type_of(1));
    call.lambda(2, &[(state.clone(), true), (array.element, array.contains_null)], 0)?;
    if !same_structure(&call.type_of(2), &state) {
        return Err(call.unexpected_types());
    }
    if call.args.len() == 4 {
        call.lambda(3, &[(state, true)], 0)?;
    } else {
        call.name_as(&format!("{}($*, lambdafunction(namedlambdavariable(), namedlambdavariable()))", call.name));
    }
    call.returns(call.type_of(call.args.len() - 1));
    higher_order(call, 2, |input, bodies| {
        let lists = Lists::stored(&input.array(0));
        let live: Vec<u32> = (0..input.rows).filter(|&row| !lists.is_null(row)).map(|row| row as u32).collect();
        // A row leaves `active` when its elements run out, and its state then joins `settled`.
        let (mut state, mut active) = (input.array(1), (0..input.rows as u32).collect::<Vec<_>>());
        let (mut settled, mut places) = (Vec::new(), vec![(0, 0); input.rows]);
        for step in 0.. {
            let goes_on = |&at: &u32| {
                let row = active[at as usize] as usize;
                !lists.is_null(row) && step < lists.range(row).len()
            };
            let (staying, leaving): (Vec<u32>, Vec<u32>) = (0..active.len() as u32).partition(goes_on);
            leaving
                .iter()
                .enumerate()
                .for_each(|(place, &at)| places[active[at as usize] as usize] = (settled.len(), place));
            if !leaving.is_empty() || staying.is_empty() {
                settled.push(gather(&state, &leaving.into()));
                (state, active) = (gather(&state, &staying.clone().into()), gather_slice(&active, &staying));
            }
            if active.is_empty() {
                break;
            }
            let picks = active.iter().map(|&row| (lists.range(row as usize).start + step) as u32);
            let element = gather(&lists.elements, &UInt32Array::from_iter_values(picks));
            state = bodies[0].call(&[state.into(), element.into()], &active.clone().into())?.flatten();
        }
        let last = interleave(&settled, &places)?;
        let Some(finish) = bodies.get(1) else { return Ok(with_nulls(&last, lists.nulls.as_ref()).into()) };
        let (live, mut places, mut next) = (UInt32Array::from(live), Picks::default(), 0..);
        (0..input.rows).for_each(|row| places.push_or_null(if lists.is_null(row) { None } else { next.next() }));
        Ok(finish.call(&[gather(&last, &live).into()], &live)?.select(&places.finish()))
    })
}

fn zip_with(call: &mut Call<'_>) -> Result<Term> {
    call.lambda(2, &[0, 1].map(|position| (array_type(call, position).element, true)), 0)?;
    call.returns(DataType::array(call.type_of(2), call.args[2].nullable));
    higher_order(call, 2, |input, bodies| {
        let (offsets, columns) = zip(&input.arrays(), input)?;
        let lists = Lists { offsets, nulls: input.nulls(), elements: columns[0].clone(), values: None };
        let results = bodies[0].call(&columns.into_iter().map(Vector::Flat).collect::<Vec<_>>(), &lists.owners())?;
        Ok(Lists { elements: results.flatten(), ..lists }.into_array().into())
    })
}

fn map_zip_with(call: &mut Call<'_>) -> Result<Term> {
    let maps = [0, 1].map(|position| map_type(call, position));
    let key = firesteel_binding::coercion::common_type(&[maps[0].key.clone(), maps[1].key.clone()], call.settings);
    let keeps_keys = |key: &DataType| maps.iter().all(|of| !firesteel_binding::cast::can_give_null(&of.key, key));
    let key = key.filter(keeps_keys).ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES"))?;
    for (position, of) in maps.iter().enumerate() {
        call.cast(position, &DataType::map(key.clone(), of.value.clone(), of.value_contains_null))?;
    }
    call.lambda(2, &[(key.clone(), false), (maps[0].value.clone(), true), (maps[1].value.clone(), true)], 0)?;
    call.returns(DataType::map(key.clone(), call.type_of(2), call.args[2].nullable));
    higher_order(call, 2, move |input, bodies| {
        let sides = [0, 1].map(|position| Lists::live(&input.array(position)));
        let all_keys = concat(&[sides[0].elements.clone(), sides[1].elements.clone()], &key)?;
        let (keys, mut seen, mut matches) = (RowKeys::of(&all_keys), Seen::default(), Vec::<[Option<usize>; 2]>::new());
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
            seen.clear();
            for (side, at) in [0, 1].into_iter().flat_map(|side| sides[side].range(row).map(move |at| (side, at))) {
                let stacked = at + side * sides[0].elements.len();
                let slot = seen.insert(keys.get(stacked), matches.len()).unwrap_or_else(|| {
                    picks.push(stacked);
                    matches.push([None; 2]);
                    matches.len() - 1
                });
                matches[slot][side].get_or_insert(at);
            }
            Ok(true)
        })?;
        let zipped = Lists {
            offsets: picked.offsets,
            nulls: picked.nulls,
            elements: gather(&all_keys, &picked.picks),
            values: None,
        };
        let [a, b] = [0, 1].map(|side| {
            let picks: UInt32Array = matches.iter().map(|found| found[side].map(|at| at as u32)).collect();
            gather(sides[side].values.as_ref().unwrap_or(&all_keys), &picks).into()
        });
        let values = bodies[0].call(&[zipped.elements.clone().into(), a, b], &zipped.owners())?;
        Ok(Lists { values: Some(values.flatten()), ..zipped }.into_array().into())
    })
}
