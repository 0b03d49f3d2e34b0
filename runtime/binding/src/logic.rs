//! What a function does to a batch, and the ways to wrap that.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::NullBuffer;
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Context, RowErrors, ScalarFunction};
use firesteel_types::{DataType, Value};
use firesteel_vector::{RowKeys, SortOrder, Vector, interleave, null_array};
use foldhash::HashMap;

use crate::{Term, TermKind};

/// One batch of a call. Each argument is flat, constant or narrow.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub args: &'a [Vector],
    pub types: &'a [DataType],
    pub result: &'a DataType,
    pub rows: usize,
    pub cx: &'a Context,
}

impl Input<'_> {
    /// The rows in which any argument is null.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.args.iter().fold(None, |nulls, arg| NullBuffer::union(nulls.as_ref(), arg.nulls().as_ref()))
    }

    pub fn array(&self, position: usize) -> ArrayRef {
        self.args[position].flatten()
    }

    pub fn arrays(&self) -> Vec<ArrayRef> {
        self.args.iter().map(Vector::flatten).collect()
    }

    fn row(&self, row: usize) -> Vec<Value> {
        self.args.iter().zip(self.types).map(|(arg, data_type)| arg.value(row, data_type)).collect()
    }
}

/// A kernel, and what the optimizer may assume of it.
#[derive(Clone)]
pub struct Logic {
    run: Arc<dyn Fn(Input<'_>) -> Result<Vector> + Send + Sync>,
    /// A null in any argument gives null.
    pub(crate) strict: bool,
    /// The result may be null when no argument is.
    pub(crate) makes_nulls: bool,
    pub(crate) fallible: bool,
    never_null: bool,
}

/// Logic that works on whole columns. It is taken to be strict, to make no nulls of its own and never to fail, unless
/// the methods of [`Logic`] say otherwise.
pub fn batch(run: impl Fn(Input<'_>) -> Result<Vector> + Send + Sync + 'static) -> Logic {
    Logic { run: Arc::new(run), strict: true, makes_nulls: false, fallible: false, never_null: false }
}

impl Logic {
    pub fn run(&self, input: Input<'_>) -> Result<Vector> {
        (self.run)(input)
    }

    /// A null argument need not give null.
    pub fn sees_nulls(self) -> Self {
        Self { strict: false, ..self }
    }

    pub fn never_null(self) -> Self {
        Self { strict: false, never_null: true, ..self }
    }

    pub fn making_nulls(self) -> Self {
        Self { makes_nulls: true, ..self }
    }

    pub fn failing(self) -> Self {
        Self { fallible: true, ..self }
    }

    /// The binder knows that no row of this call can fail.
    pub fn infallible(self) -> Self {
        Self { fallible: false, ..self }
    }

    /// The binder knows that every row of this call has a value, whatever the closure's signature allows.
    pub fn total(self) -> Self {
        Self { fallible: false, makes_nulls: false, ..self }
    }

    /// Takes another's word on nulls and errors, for a faster way to the same results.
    pub fn like(self, other: &Self) -> Self {
        Self { run: self.run, ..other.clone() }
    }

    /// If `raise`, a row that strict logic turned to null is an error, which `error` words from the row's arguments.
    ///
    /// So the loop over rows is the same with ANSI mode on and off, and builds no message that nobody reads.
    pub fn or_raise(self, raise: bool, error: impl Fn(&[Value]) -> Error + Send + Sync + 'static) -> Self {
        if !raise {
            return self;
        }
        let run = move |input: Input<'_>| {
            let result = self.run(input)?;
            if let Some(nulls) = result.nulls() {
                let failed = input.nulls().map_or_else(|| !nulls.inner(), |given| given.inner() & &!nulls.inner());
                if let Some(row) = failed.set_indices().next() {
                    input.cx.fail(|| error(&input.row(row)))?;
                }
            }
            Ok(result)
        };
        batch(run).failing()
    }

    /// If `quiet`, a row that fails gives null.
    pub fn or_null(self, quiet: bool) -> Self {
        if !quiet || !self.fallible {
            return self;
        }
        let wrapped = Self { fallible: false, makes_nulls: true, never_null: false, ..self.clone() };
        batch(move |input| self.run(Input { cx: &input.cx.with_errors(RowErrors::Null), ..input })).like(&wrapped)
    }

    /// The same logic, given more arguments than it wants: those at `positions` are dropped.
    pub fn ignoring(self, positions: &'static [usize]) -> Self {
        let flags = self.clone();
        let run = move |input: Input<'_>| {
            self.run(Input { args: &without(input.args, positions), types: &without(input.types, positions), ..input })
        };
        batch(run).like(&flags)
    }

    /// A call of this logic.
    pub fn apply(self, name: &'static str, args: Vec<Term>, result: DataType) -> Term {
        self.apply_with(name, args, result, |_| {})
    }

    pub fn apply_with(
        self,
        name: &'static str,
        args: Vec<Term>,
        data_type: DataType,
        adjust: impl FnOnce(&mut ScalarFunction),
    ) -> Term {
        let nullable = !self.never_null && (self.makes_nulls || args.iter().any(|arg| arg.nullable));
        let (strict, fallible) = (self.strict, self.fallible);
        let (types, result) = (args.iter().map(|arg| arg.data_type.clone()).collect::<Vec<_>>(), data_type.clone());
        let kernel = move |args: &[Vector], rows: usize, cx: &Context| {
            self.run(Input { args, types: &types, result: &result, rows, cx })
        };
        let mut function = ScalarFunction { strict, fallible, ..ScalarFunction::new(name, kernel) };
        adjust(&mut function);
        Term { kind: TermKind::Call(Arc::new(function), args), data_type, nullable }
    }
}

fn without<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    items.iter().enumerate().filter(|(at, _)| !positions.contains(at)).map(|(_, item)| item.clone()).collect()
}

pub(crate) type Prepare = Box<dyn Fn(&[Value]) -> Result<Logic> + Send + Sync>;

/// Logic that is made anew for each distinct value of the arguments at `positions`, and sees only the others.
///
/// This is how a function written for a constant pattern, path or zone also takes a column of them.
pub(crate) fn specialized(positions: &'static [usize], prepare: Prepare) -> Logic {
    const CACHED: usize = 256;
    let cache = Mutex::new(HashMap::<Vec<Value>, Logic>::default());
    let run_alike = move |input: Input<'_>| -> Result<Vector> {
        let key: Vec<_> = positions.iter().map(|&at| input.args[at].value(0, &input.types[at])).collect();
        if key.iter().any(Value::is_null) {
            return Ok(Vector::nulls_of(input.result, input.rows));
        }
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = lock().get(&key).cloned();
        let logic = match cached.map_or_else(|| prepare(&key).map(|logic| logic.ignoring(positions)), Ok) {
            Ok(logic) => logic,
            Err(error) => {
                if input.nulls().is_none_or(|nulls| nulls.null_count() < input.rows) {
                    input.cx.fail(|| error)?;
                }
                return Ok(Vector::nulls_of(input.result, input.rows));
            }
        };
        let mut cache = lock();
        if cache.len() >= CACHED {
            cache.clear();
        }
        cache.insert(key, logic.clone());
        drop(cache);
        logic.run(input)
    };
    let run = move |input: Input<'_>| {
        if input.rows == 0 {
            return Ok(Vector::Flat(null_array(input.result, 0)));
        }
        if positions.iter().all(|&at| matches!(input.args[at], Vector::Constant { .. })) {
            return run_alike(input);
        }
        let (mut results, mut picks) = (Vec::new(), vec![(0, 0); input.rows]);
        for rows in alike_rows(positions.iter().map(|&at| input.array(at)).collect(), input.rows) {
            for (place, &row) in rows.values().iter().enumerate() {
                picks[row as usize] = (results.len(), place);
            }
            let args: Vec<_> = input.args.iter().map(|arg| select_plain(arg, &rows)).collect();
            results.push(run_alike(Input { args: &args, rows: rows.len(), ..input })?.flatten());
        }
        interleave(&results, &picks).map(Vector::Flat)
    };
    batch(run).making_nulls().failing().sees_nulls()
}

/// The chosen rows in an encoding that kernels take.
fn select_plain(vector: &Vector, rows: &UInt32Array) -> Vector {
    match vector.select(rows) {
        dictionary @ Vector::Dictionary { .. } => Vector::Flat(dictionary.flatten()),
        plain => plain,
    }
}

/// The rows of each distinct combination of values, in order of first appearance.
fn alike_rows(columns: Vec<ArrayRef>, rows: usize) -> impl Iterator<Item = UInt32Array> {
    let keys = RowKeys::new(columns.iter().map(|column| (column, SortOrder::ASCENDING)), rows);
    let (mut slots, mut groups) = (HashMap::default(), Vec::<Vec<u32>>::new());
    for (row, key) in keys.iter().enumerate() {
        let slot = *slots.entry(key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[slot].push(row as u32);
    }
    groups.into_iter().map(UInt32Array::from)
}
