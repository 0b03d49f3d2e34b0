//! Columns of Arrow data in flat and encoded forms, and the kernels that move them.
//!
//! Arrays are typed by how they are stored, not by what they mean: see [`storage_type`]. The SQL type travels in the
//! plan, so that kernels are instantiated once for each width.

mod batch;
mod bits;
mod byte_arrays;
mod combine;
mod gather;
pub mod interchange;
mod row_key;
mod simd;
mod storage;
mod value;
mod vector;
mod views;

pub use batch::Batch;
pub use bits::{pack_bits, pack_bits_of_pairs, set_positions, true_bits};
pub use byte_arrays::decode_byte_arrays;
pub use combine::{compact, concat, interleave};
pub use gather::{gather, gather_slice};
pub use row_key::{RowEncoder, RowKeys, SortOrder, ordered_bits};
pub use simd::vectorized;
pub use storage::{list_array, map_array, map_entries, null_array, storage_type, struct_array, with_nulls};
pub use value::{array_of_values, value_at};
pub use vector::Vector;
pub use views::{as_binary_views, same_bytes, view_bytes};

/// The rows in a full batch: enough to hide the cost of dispatch, few enough for a dozen columns to stay in L2.
pub const BATCH_ROWS: usize = 4096;

/// Runs `$body` with `$typed` bound to `$array` as a `&PrimitiveArray<_>`, or `$otherwise` if it is not one.
#[macro_export]
macro_rules! with_primitive {
    ($array:expr, $typed:ident => $body:expr, _ => $otherwise:expr) => {
        $crate::with_primitive!(@each $array, $typed, $body, $otherwise,
            Int32Type, Int64Type, Float64Type, Decimal128Type, Int8Type, Int16Type, Float32Type)
    };
    (@each $array:expr, $typed:ident, $body:expr, $otherwise:expr, $($kind:ident),*) => {{
        let any = ::arrow_array::Array::as_any($array);
        $(if let Some($typed) = any.downcast_ref::<::arrow_array::PrimitiveArray<::arrow_array::types::$kind>>() {
            $body
        } else)* {
            $otherwise
        }
    }};
}

/// Like [`with_primitive`], for the integers of up to 64 bits.
#[macro_export]
macro_rules! with_integer {
    ($array:expr, $typed:ident => $body:expr, _ => $otherwise:expr) => {
        $crate::with_primitive!(@each $array, $typed, $body, $otherwise, Int32Type, Int64Type, Int8Type, Int16Type)
    };
}
