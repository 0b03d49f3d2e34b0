//! Executors that run one row's logic over columns.
//!
//! The closure's signature says the rest. A parameter of type `Option<T>` sees nulls; any other null gives null. A
//! result of `Option<T>` can be null, and one of `Result<T>` can fail.

mod read;
mod unchecked;
mod write;

use arrow_buffer::NullBuffer;
pub use read::{Read, doubles, longs, narrow_decimals, primitives};
pub use unchecked::fill;
pub use write::{
    Builder, Outcome, Slice, TextColumn, TextLists, Validity, Write, check_element_count, collect, decimal_vector,
    integer_vector, offsets_of,
};

use crate::{Input, Logic, batch};

/// Logic from a closure that returns each row's value.
pub fn map<A, F: RowFunction<A>>(function: F) -> Logic {
    function.into_logic()
}

/// Logic from a closure that appends each row's string or bytes to its first parameter.
pub fn write<A, F: RowWriter<Vec<u8>, A>>(function: F) -> Logic {
    function.into_logic::<TextColumn>()
}

/// Logic from a closure that adds each row's strings to its first parameter, for a result of `ARRAY<STRING>`.
pub fn write_list<A, F: RowWriter<TextColumn, A>>(function: F) -> Logic {
    function.into_logic::<TextLists>()
}

pub trait RowFunction<Signature> {
    fn into_logic(self) -> Logic;
}

pub trait RowWriter<Out, Signature> {
    fn into_logic<B: write::Builder<Out = Out>>(self) -> Logic;
}

/// The rows in which an argument that does not see nulls has one.
fn skipped_rows(input: Input<'_>, sees_nulls: &[bool]) -> Option<NullBuffer> {
    let strict = input.args.iter().zip(sees_nulls).filter(|(_, sees)| !**sees);
    strict.fold(None, |nulls, (arg, _)| NullBuffer::union(nulls.as_ref(), arg.nulls().as_ref()))
}

fn described<O: Outcome>(mut logic: Logic, sees_nulls: &[bool]) -> Logic {
    (logic.strict, logic.makes_nulls, logic.fallible) = (!sees_nulls.contains(&true), O::NULLABLE, O::FALLIBLE);
    logic
}

/// Each closure is bounded twice: by `Fn(A)` so that `A` is inferred, and by `Fn(A::Item<'_>)` so that it can be called.
macro_rules! row_functions {
    ($($arg:ident $position:tt),+) => {
        impl<F, O, $($arg: Read),+> RowFunction<(O, $($arg),+)> for F
        where
            F: Fn($($arg),+) -> O + for<'a> Fn($($arg::Item<'a>),+) -> O + Send + Sync + 'static,
            O: Outcome<Value: Write>,
        {
            fn into_logic(self) -> Logic {
                #[inline(always)]
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn call<O, $($arg),+>(function: &impl Fn($($arg),+) -> O, $($arg: $arg),+) -> O {
                    function($($arg),+)
                }
                let run = move |input: Input<'_>| {
                    let columns = ($($arg::column(&input.args[$position]),)+);
                    let nulls = skipped_rows(input, &[$($arg::SEES_NULLS),+]);
                    write::collect(input, nulls, |row| call(&self, $($arg::get(&columns.$position, row)),+))
                };
                described::<O>(batch(run), &[$($arg::SEES_NULLS),+])
            }
        }

        impl<F, Out, O, $($arg: Read),+> RowWriter<Out, (O, $($arg),+)> for F
        where
            F: Fn(&mut Out, $($arg),+) -> O + for<'a> Fn(&mut Out, $($arg::Item<'a>),+) -> O + Send + Sync + 'static,
            O: Outcome<Value = ()>,
        {
            fn into_logic<B: write::Builder<Out = Out>>(self) -> Logic {
                #[inline(always)]
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn call<Out, O, $($arg),+>(function: &impl Fn(&mut Out, $($arg),+) -> O, out: &mut Out, $($arg: $arg),+) -> O {
                    function(out, $($arg),+)
                }
                let run = move |input: Input<'_>| {
                    let columns = ($($arg::column(&input.args[$position]),)+);
                    let nulls = skipped_rows(input, &[$($arg::SEES_NULLS),+]);
                    B::build(input, nulls, |out, row| call(&self, out, $($arg::get(&columns.$position, row)),+))
                };
                described::<O>(batch(run), &[$($arg::SEES_NULLS),+])
            }
        }
    };
}

row_functions!(A 0);
row_functions!(A 0, A1 1);
row_functions!(A 0, A1 1, A2 2);
row_functions!(A 0, A1 1, A2 2, A3 3);
row_functions!(A 0, A1 1, A2 2, A3 3, A4 4);
row_functions!(A 0, A1 1, A2 2, A3 3, A4 4, A5 5);
row_functions!(A 0, A1 1, A2 2, A3 3, A4 4, A5 5, A6 6);
