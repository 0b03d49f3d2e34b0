//! Making one array out of several.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{Array, ArrayRef, GenericByteViewArray};
use arrow_schema::ArrowError;
use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType;

use crate::null_array;

/// The arrays end to end.
pub fn concat(arrays: &[ArrayRef], data_type: &DataType) -> Result<ArrayRef> {
    match arrays {
        [] => Ok(null_array(data_type, 0)),
        [only] => Ok(only.clone()),
        _ => arrow_select::concat::concat(&borrowed(arrays)).map_err(too_large),
    }
}

/// For each `(array, row)` of `picks`, that row of that array.
pub fn interleave(arrays: &[ArrayRef], picks: &[(usize, usize)]) -> Result<ArrayRef> {
    arrow_select::interleave::interleave(&borrowed(arrays), picks).map_err(too_large)
}

fn borrowed(arrays: &[ArrayRef]) -> Vec<&dyn Array> {
    arrays.iter().map(AsRef::as_ref).collect()
}

fn too_large(cause: ArrowError) -> Error {
    match cause {
        ArrowError::OffsetOverflowError(_) => {
            Error::new("COLLECTION_SIZE_LIMIT_EXCEEDED", "A column holds more than 2,147,483,647 nested elements.")
        }
        other => Error::internal(other),
    }
}

/// The same values, no longer pinning whole pages for the sake of a few strings. For what an operator keeps.
pub fn compact(array: ArrayRef) -> ArrayRef {
    fn is_sparse<T: ByteViewType>(array: &GenericByteViewArray<T>) -> bool {
        let pinned: usize = array.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
        pinned > 0 && pinned > 2 * array.total_buffer_bytes_used()
    }
    match (array.as_string_view_opt(), array.as_binary_view_opt()) {
        (Some(strings), _) if is_sparse(strings) => Arc::new(strings.gc()),
        (_, Some(bytes)) if is_sparse(bytes) => Arc::new(bytes.gc()),
        _ => array,
    }
}
