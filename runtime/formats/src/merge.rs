//! The columns of files that each declare their own.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Field};

use crate::listing::DataFile;

/// Every column that any of `files` has, in the order in which they are met.
pub(crate) fn merged_fields(
    files: &[DataFile],
    fields_of: impl Fn(&DataFile) -> Result<Vec<Field>>,
) -> Result<Vec<Field>> {
    let mut fields = fields_of(&files[0])?;
    for file in &files[1..] {
        merge_fields(&mut fields, &fields_of(file)?).map_err(|column| {
            let message = format!("Column `{column}` of {} has another type than in the files before it.", file.place);
            Error::new("CANNOT_MERGE_SCHEMAS", message)
        })?;
    }
    Ok(fields)
}

/// Adds the fields that are new. The error is the name of one whose types conflict.
fn merge_fields(fields: &mut Vec<Field>, more: &[Field]) -> Result<(), Arc<str>> {
    for new in more {
        match fields.iter_mut().find(|field| field.name.eq_ignore_ascii_case(&new.name)) {
            Some(field) => {
                field.data_type = merge_types(&field.data_type, &new.data_type).ok_or_else(|| new.name.clone())?
            }
            None => fields.push(new.clone()),
        }
    }
    Ok(())
}

fn merge_types(a: &DataType, b: &DataType) -> Option<DataType> {
    match (a, b) {
        (DataType::Struct(a), DataType::Struct(b)) => {
            let mut fields = a.to_vec();
            merge_fields(&mut fields, b).ok().map(|()| DataType::Struct(fields.into()))
        }
        (DataType::Array(a), DataType::Array(b)) => Some(DataType::array(merge_types(&a.element, &b.element)?, true)),
        (DataType::Map(a), DataType::Map(b)) => {
            Some(DataType::map(merge_types(&a.key, &b.key)?, merge_types(&a.value, &b.value)?, true))
        }
        (DataType::Decimal(a), DataType::Decimal(b)) if a.scale == b.scale => {
            Some(DataType::decimal(a.precision.max(b.precision), a.scale))
        }
        _ => (a == b).then(|| a.clone()),
    }
}
