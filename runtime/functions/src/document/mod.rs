//! Strings that hold JSON, CSV or XML.

mod csv;
mod json;
mod json_path;
mod variant;
mod xml;
mod xpath;

use firesteel_binding::{Call, Family};
use firesteel_diagnostic::{Error, Result};
use firesteel_text::{Mode, Options};
use firesteel_types::{DataType, Value};

pub(crate) const FAMILY: Family = Family {
    title: "JSON, VARIANT, CSV and XML",
    parts: &[
        json_path::FUNCTIONS,
        json::FUNCTIONS,
        variant::FUNCTIONS,
        csv::FUNCTIONS,
        xml::FUNCTIONS,
        xpath::FUNCTIONS,
    ],
};

/// Takes the map of options out of the call, and all else after its first argument. The column is named without them.
///
/// Returns the options, and a text that tells this call from one with others.
fn take_options(call: &mut Call<'_>, position: usize) -> Result<(Options, String)> {
    let pairs = match (call.args.get(position), call.constant(position)) {
        (None, _) => Vec::new(),
        (_, Some(Value::Map(entries))) => {
            let pairs = entries.iter().map(|(key, value)| Some((key.as_str()?.to_owned(), value.as_str()?.to_owned())));
            pairs
                .collect::<Option<_>>()
                .ok_or_else(|| Error::new("INVALID_OPTIONS.NON_STRING_TYPE", "Options must be strings."))?
        }
        _ => {
            return Err(Error::new("INVALID_OPTIONS.NON_MAP_FUNCTION", "Options must be given as a constant `map()`."));
        }
    };
    call.name_as(&format!("{}($0)", call.name)).args.truncate(1);
    let variant = if pairs.is_empty() { String::new() } else { format!("{pairs:?}") };
    Ok((pairs.into_iter().collect(), variant))
}

/// The type that an argument names. The resolver has parsed it, and passes it as the type of a null.
fn schema_argument(call: &Call<'_>, position: usize) -> Result<DataType> {
    match (call.constant(position), call.type_of(position)) {
        (Some(Value::Null), schema) if schema != DataType::Null => Ok(schema.as_nullable()),
        _ => Err(Error::new("INVALID_SCHEMA.NON_STRING_LITERAL", "The schema must be a constant string.")),
    }
}

/// What a parsing function does with a text that is malformed, or has a value that does not fit.
struct Misfits {
    fail: bool,
    /// The field that is to hold such a text.
    corrupt_field: Option<usize>,
}

impl Misfits {
    fn new(options: &Options, schema: &DataType) -> Result<Self> {
        if options.mode()? == Some(Mode::DropMalformed) {
            return Err(Error::new(
                "PARSE_MODE_UNSUPPORTED",
                "A function cannot drop rows: use PERMISSIVE or FAILFAST.",
            ));
        }
        let name = options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record");
        let fields = if let DataType::Struct(fields) = schema { &fields[..] } else { &[] };
        let corrupt_field = fields.iter().position(|field| *field.name == *name && field.data_type == DataType::String);
        Ok(Self { fail: options.mode()? == Some(Mode::FailFast), corrupt_field })
    }

    /// Raises the error for `rows` of `texts`, or puts those texts into `columns`.
    fn report(
        &self,
        rows: &[usize],
        texts: &arrow_array::ArrayRef,
        columns: &mut [arrow_array::ArrayRef],
    ) -> Result<()> {
        use arrow_array::Array;
        use arrow_array::cast::AsArray;
        if let (true, Some(&row)) = (self.fail, rows.iter().min()) {
            let message = format!("'{}' does not fit the schema.", texts.as_string_view().value(row));
            return Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message));
        }
        if let Some(position) = self.corrupt_field {
            let mut is_corrupt = vec![false; texts.len()];
            rows.iter().for_each(|&row| is_corrupt[row] = true);
            columns[position] = firesteel_vector::with_nulls(texts, Some(&is_corrupt.into()));
        }
        Ok(())
    }
}

/// The constant first argument of `schema_of_json` and its like.
fn sample(call: &Call<'_>) -> Result<String> {
    let sample = call.constant(0).and_then(Value::as_str).map(String::from);
    sample.ok_or_else(|| Error::new("DATATYPE_MISMATCH.UNEXPECTED_NULL", "The sample cannot be null."))
}

/// The writers that the file formats share know neither of these types.
fn refuse_opaque(data_type: &DataType) -> Result<()> {
    match data_type.contains(&|part| matches!(part, DataType::Variant | DataType::Time)) {
        true => Err(Error::not_implemented(format_args!("Writing {} as text", data_type.sql()))),
        false => Ok(()),
    }
}

/// The XML parser recurses once for each level of elements, so their depth is checked first.
fn parse_xml(xml: &str) -> Result<roxmltree::Document<'_>> {
    const MAX_DEPTH: usize = 256;
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::new("INVALID_XML", format!("A value is not XML that can be read: {cause}."))
    };
    let (mut rest, mut depth) = (if xml.len() > 3 * MAX_DEPTH { xml } else { "" }, 0usize);
    while let Some((_, markup)) = rest.split_once('<') {
        let opaque =
            [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")].into_iter().find(|(start, _)| markup.starts_with(start));
        if let Some((_, end)) = opaque {
            rest = markup.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let mut quote = None;
        let is_end = |c: char| {
            if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
                quote = quote.xor(Some(c));
            }
            c == '>' && quote.is_none()
        };
        let tag;
        (tag, rest) = markup.split_once(is_end).unwrap_or_default();
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!tag.ends_with('/')) };
        if depth > MAX_DEPTH {
            return Err(invalid(&format_args!("it has more than {MAX_DEPTH} levels")));
        }
    }
    roxmltree::Document::parse(xml).map_err(|cause| invalid(&cause))
}
