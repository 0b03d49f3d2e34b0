//! Each example again, with its arguments as columns in every encoding.
//!
//! The rows are the example's arguments, the same with each null in turn, and those of one type exchanged. Each row must
//! give what it gives alone as constants.

use arrow_array::UInt32Array;
use firesteel::{DataType, Session, Value};
use firesteel_expr::{Context, Expr, RowErrors, Volatility};
use firesteel_functions::{Argument, Declaration, FAMILIES, Term, TermKind, bind};
use firesteel_types::Settings;
use firesteel_vector::{Batch, Vector, array_of_values};

/// The name that an example calls, and the text of each argument, if it is a plain call or a binary operator.
fn split_example(declaration: &Declaration) -> Option<(&'static str, Vec<&'static str>)> {
    let example = declaration.example.0;
    declaration.signature.names().find_map(|name| {
        let Some((_, inside)) = example.split_once(&format!("{name}(")) else {
            return example
                .split_once(&format!(" {} ", name.to_uppercase()))
                .map(|(left, right)| (name, vec![left, right]));
        };
        let (mut depth, mut quote, mut start, mut args) = (0, None, 0, Vec::new());
        for (at, c) in inside.char_indices() {
            match c {
                '\'' | '"' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
                _ if quote.is_some() => {}
                ',' | ')' if depth == 0 => {
                    args.push(&inside[std::mem::replace(&mut start, at + 1)..at]);
                    if c == ')' {
                        return Some((name, args));
                    }
                }
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
        }
        None
    })
}

fn evaluate_argument(session: &Session, sql: &str) -> Option<(Value, DataType)> {
    let rows = session.sql(&format!("SELECT {sql}")).ok()?.collect().ok()?;
    Some((rows.values().remove(0).remove(0), rows.fields()[0].data_type.clone()))
}

/// `None` if the term has a part that is the evaluator's own, or is random.
pub(super) fn kernels_of(term: &Term) -> Option<Expr> {
    match &term.kind {
        TermKind::Argument(position) => Some(Expr::Column(*position)),
        TermKind::Literal(value) => Some(Expr::literal(value.clone(), term.data_type.clone())),
        TermKind::Call(function, args) if function.volatility != Volatility::Volatile => Some(Expr::Call {
            function: function.clone(),
            args: args.iter().map(kernels_of).collect::<Option<_>>()?,
            lambdas: Vec::new(),
            data_type: term.data_type.clone(),
            span: Default::default(),
        }),
        _ => None,
    }
}

/// The first `varying` arguments change from row to row.
fn rows_from(args: &[(Value, DataType)], varying: usize) -> Vec<Vec<Value>> {
    let example: Vec<_> = args.iter().map(|(value, _)| value.clone()).collect();
    let mut rows = vec![example.clone()];
    for position in 0..varying {
        rows.push(example.clone());
        rows.last_mut().unwrap()[position] = Value::Null;
        for other in (0..position).filter(|&other| args[other].1 == args[position].1) {
            rows.push(example.clone());
            rows.last_mut().unwrap().swap(position, other);
        }
        rows.push(example.clone());
    }
    rows
}

fn check(example: &str, term: &Term, expr: &Expr, args: &[(Value, DataType)], varying: usize) {
    let cx = Context { errors: RowErrors::Null, ..Context::default() };
    let evaluate = |columns: Vec<Vector>, rows: usize| -> Vec<Value> {
        let result =
            expr.evaluate(&Batch::new(columns, rows), &cx).unwrap_or_else(|error| panic!("{example}: {error}"));
        result.flatten().to_data().validate_full().unwrap();
        assert_eq!(result.flatten().data_type(), &firesteel_vector::storage_type(&term.data_type), "{example}");
        (0..result.len()).map(|row| result.value(row, &term.data_type)).collect()
    };
    let constants = |row: &[Value], len| {
        row.iter().zip(args).map(|(value, (_, of))| Vector::constant(value, of, len)).collect::<Vec<_>>()
    };
    let rows = rows_from(args, varying);
    let alone: Vec<_> = rows.iter().flat_map(|row| evaluate(constants(row, 1), 1)).collect();
    if let TermKind::Call(function, _) = &term.kind {
        let has_null = |row: &Vec<Value>| row[..varying].iter().any(Value::is_null);
        let keeps_promise =
            rows.iter().zip(&alone).all(|(row, result)| !(function.strict && has_null(row)) || result.is_null());
        assert!(keeps_promise, "{example} is said to give null for null");
    }
    let flat =
        |at: usize| Vector::Flat(array_of_values(&rows.iter().map(|row| &row[at]).collect::<Vec<_>>(), &args[at].1));
    let columns: Vec<_> = (0..args.len()).map(flat).collect();
    let all = rows.len();
    assert_eq!(evaluate(columns.clone(), all), alone, "{example}, flat");
    for (start, len) in [(1, all - 1), (all - 1, 1), (0, 0)] {
        let sliced = columns.iter().map(|column| column.slice(start, len)).collect();
        assert_eq!(evaluate(sliced, len), alone[start..start + len], "{example}, sliced");
    }
    for picks in [(0..3 * all).map(|row| row * 7 % all).collect(), vec![all - 1, 0]] {
        let codes = UInt32Array::from_iter_values(picks.iter().map(|&row| row as u32));
        let expected: Vec<_> = picks.iter().map(|&row| alone[row].clone()).collect();
        assert_eq!(
            evaluate(columns.iter().map(|column| column.select(&codes)).collect(), picks.len()),
            expected,
            "{example}, dictionary"
        );
    }
    for position in 0..varying {
        let mut mixed = constants(&rows[0], 3);
        mixed[position] = columns[position].slice(0, 1).select(&vec![0; 3].into()).flatten().into();
        assert_eq!(evaluate(mixed, 3), vec![alone[0].clone(); 3], "{example}, one column among constants");
    }
}

#[test]
fn examples_hold_in_every_encoding() {
    let (session, mut settings) = (super::session(), Settings::default());
    settings.set(Settings::TIME_ZONE, "UTC");
    let declarations: Vec<_> = FAMILIES.iter().flat_map(|family| family.declarations()).collect();
    let checked = declarations.iter().filter_map(|declaration| {
        let (name, texts) = split_example(declaration)?;
        let args = texts.iter().map(|sql| evaluate_argument(&session, sql)).collect::<Option<Vec<_>>>()?;
        // Some arguments must be constant: as many as can be are columns.
        let (varying, term) = (1..=args.len()).rev().find_map(|varying| {
            let argument = |(position, (value, of)): (usize, &(Value, DataType))| match position < varying {
                true => Argument::new(of.clone(), true),
                false => Argument::literal(value.clone(), of.clone()),
            };
            Some((
                varying,
                bind(name, &args.iter().enumerate().map(argument).collect::<Vec<_>>(), &settings).ok()?.term,
            ))
        })?;
        check(declaration.example.0, &term, &kernels_of(&term)?, &args, varying);
        Some(())
    });
    let checked = checked.count();
    assert!(checked * 4 > declarations.len() * 3, "only {checked} of {} examples were checked", declarations.len());
}
