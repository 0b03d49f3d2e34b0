//! How a function is declared and bound: signatures, coercion, casts, and the executors that functions share.
//!
//! A [`Declaration`] holds a function's signature, its sentence in the manual, an example and a binder. The
//! [`Registry`] matches a call's [`Argument`]s to a signature and casts them. The binder then turns that [`Call`] into a
//! [`Term`], most often by giving one row's logic to an executor of [`rows`].

mod call;
pub mod cast;
pub mod coercion;
mod declaration;
pub mod hash;
pub mod lists;
mod literal;
mod logic;
pub mod rows;
mod signature;
mod term;
pub mod text;
pub mod variant;

pub use call::{Call, Operand, ResolveLambda};
pub use declaration::{Declaration, Family, Registry};
pub use literal::{
    decode_hex, default_timestamp_type, interval_literal, multi_unit_interval, number_literal, typed_literal,
};
pub use logic::{Input, Logic, batch};
pub use signature::Signature;
pub use term::{Argument, Bound, Naming, Term, TermKind};
pub use text::{literal_name, literal_sql};
