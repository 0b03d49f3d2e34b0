//! XML to and from structs. An attribute `a` is the field `_a`, and an element's own text the field `_VALUE`.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use firesteel_binding::lists::Lists;
use firesteel_binding::rows::{Builder, TextColumn, offsets_of};
use firesteel_binding::{Call, Term, batch};
use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_scalars::binary::BinaryStyle;
use firesteel_text::{AtomWriter, Options, csv};
use firesteel_types::{DataType, Field, Settings};
use firesteel_vector::{list_array, map_array, struct_array};
use roxmltree::Node;

use super::{Misfits, parse_xml, sample, schema_argument, take_options};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("from_xml(xml: exactly string, schema: any, options?: any)", from_xml)
        .doc("The struct that the root element holds, by a schema in DDL. A repeated element is an array, and an attribute `a` the field `_a`.")
        .example("from_xml('<r id=\"7\"><i>1</i><i>2</i></r>', '_id INT, i ARRAY<INT>')", "{\"_id\":7,\"i\":[1,2]}"),
    Function::new("to_xml(value: exactly struct, options?: any) -> string", to_xml)
        .doc("A struct as a `ROW` element.")
        .example("regexp_replace(to_xml(named_struct('_id', 7, 'i', array('a<b'))), '\\n *', '')", "<ROW id=\"7\"><i>a&lt;b</i></ROW>"),
    Function::new("schema_of_xml(xml: const exactly string, options?: any) -> string", schema_of_xml)
        .doc("The schema of a sample, in DDL.")
        .example("schema_of_xml('<r id=\"7\"><i>1</i><i>2.5</i></r>')", "STRUCT<_id: BIGINT, i: ARRAY<DOUBLE>>"),
];

struct Layout {
    attribute_prefix: String,
    value_tag: String,
    has_attributes: bool,
    /// Atoms are spelt as they are in CSV.
    atoms: csv::Reader,
}

/// What an element has under one name.
#[derive(Clone, Copy)]
enum Content<'a> {
    Element(Node<'a, 'a>),
    Text(&'a str),
}

impl<'a> Content<'a> {
    /// An element with elements inside it gives its inner XML.
    fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Element(node) => match (node.first_element_child(), node.first_child(), node.last_child()) {
                (Some(_), Some(first), Some(last)) => {
                    node.document().input_text()[first.range().start..last.range().end].trim()
                }
                _ => node.text().unwrap_or_default().trim(),
            },
        }
    }
}

impl Layout {
    fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse_unless_default(&[
            ("ignoreSurroundingSpaces", "true"),
            ("ignoreNamespace", "false"),
            ("rowValidationXSDPath", ""),
        ])?;
        Ok(Self {
            attribute_prefix: options.get("attributePrefix").unwrap_or("_").into(),
            value_tag: options.get("valueTag").unwrap_or("_VALUE").into(),
            has_attributes: !options.flag("excludeAttribute", false)?,
            atoms: csv::Reader::new(options, settings)?,
        })
    }

    /// The attributes, elements and text directly in `content`, each with its field's prefix and name.
    fn members<'a>(&'a self, content: Content<'a>) -> impl Iterator<Item = ([&'a str; 2], Content<'a>)> {
        let element = if let Content::Element(node) = content { Some(node) } else { None };
        let attributes = element.filter(|_| self.has_attributes).into_iter().flat_map(|node| node.attributes());
        let children = element.into_iter().flat_map(|node| node.children()).filter_map(|child| {
            match child.text().map(str::trim) {
                _ if child.is_element() => Some((["", child.tag_name().name()], Content::Element(child))),
                Some(text) if child.is_text() && !text.is_empty() => {
                    Some((["", self.value_tag.as_str()], Content::Text(text)))
                }
                _ => None,
            }
        });
        attributes
            .map(|attribute| ([self.attribute_prefix.as_str(), attribute.name()], Content::Text(attribute.value())))
            .chain(children)
    }

    /// Each cell is the row of the call that it is in, and all that was found for it.
    fn read<'a>(
        &'a self,
        cells: &[(usize, Vec<Content<'a>>)],
        data_type: &DataType,
        unfit: &mut Vec<usize>,
    ) -> Result<ArrayRef> {
        let nulls = || Some(cells.iter().map(|(_, found)| !found.is_empty()).collect());
        let members = |found: &[Content<'a>]| found.last().map(|&content| self.members(content)).into_iter().flatten();
        let (mut items, mut ends) = (Vec::new(), Vec::new());
        recurse(|| match data_type {
            DataType::Struct(fields) => {
                let column = |field: &Field| {
                    let named = |found| {
                        members(found)
                            .filter(|([prefix, name], _)| field.name.strip_prefix(prefix) == Some(name))
                            .map(|(_, content)| content)
                    };
                    self.read(
                        &cells.iter().map(|(row, found)| (*row, named(found).collect())).collect::<Vec<_>>(),
                        &field.data_type,
                        unfit,
                    )
                };
                Ok(struct_array(fields.iter().map(column).collect::<Result<_>>()?, cells.len(), nulls()))
            }
            DataType::Array(of) => {
                for (row, found) in cells {
                    items.extend(found.iter().map(|&content| (*row, vec![content])));
                    ends.push(items.len());
                }
                Ok(list_array(offsets_of(&ends)?, self.read(&items, &of.element, unfit)?, nulls()))
            }
            DataType::Map(of) => {
                let mut keys = TextColumn::default();
                for (row, found) in cells {
                    items.extend(
                        members(found)
                            .inspect(|(name, _)| keys.push(&name.concat()))
                            .map(|(_, content)| (*row, vec![content])),
                    );
                    ends.push(items.len());
                }
                Ok(map_array(
                    offsets_of(&ends)?,
                    keys.into_array(None, &DataType::String),
                    self.read(&items, &of.value, unfit)?,
                    nulls(),
                ))
            }
            _ => {
                let texts = cells.iter().map(|(_, found)| {
                    Some(found.last()?.text().as_bytes())
                        .filter(|text| !text.is_empty() || *data_type == DataType::String)
                });
                let mut misfits = Vec::new();
                let column = self.atoms.read_cells(&texts.collect::<Vec<_>>(), data_type, &mut misfits);
                unfit.extend(misfits.iter().map(|&cell| cells[cell].0));
                Ok(column)
            }
        })
    }

    /// The type that holds each of `found`.
    fn infer<'a>(&'a self, found: &[Content<'a>], is_root: bool) -> DataType {
        let mut named = BTreeMap::<String, (Vec<Content<'a>>, bool)>::new();
        for &content in found {
            let mut seen = std::collections::BTreeSet::new();
            for (name, member) in self.members(content) {
                let (members, is_repeated) = named.entry(name.concat()).or_default();
                members.push(member);
                *is_repeated |= !seen.insert(name);
            }
        }
        if !is_root && named.keys().all(|name| *name == self.value_tag) {
            let types = found
                .iter()
                .map(|content| content.text())
                .filter(|text| !text.is_empty())
                .map(|text| self.atoms.type_of(text.as_bytes()));
            return match types.reduce(|a, b| csv::Reader::common_type(&a, &b)) {
                Some(DataType::Int) => DataType::Long,
                common => common.unwrap_or(DataType::String),
            };
        }
        let field = |(name, (members, is_repeated)): (String, (Vec<Content<'a>>, bool))| {
            let of_one = recurse(|| self.infer(&members, false));
            Field::new(name, if is_repeated { DataType::array(of_one, true) } else { of_one }, true)
        };
        DataType::Struct(named.into_iter().map(field).collect())
    }
}

fn from_xml(call: &mut Call<'_>) -> Result<Term> {
    let schema = schema_argument(call, 1)?;
    if !matches!(schema, DataType::Struct(_))
        || schema.contains(&|part| matches!(part, DataType::Map(map) if map.key != DataType::String))
    {
        return Err(Error::new(
            "INVALID_SCHEMA.NON_STRUCT_TYPE",
            format!("The schema must be a struct, with strings for keys, not {}.", schema.sql()),
        ));
    }
    let (options, variant) = take_options(call, 2)?;
    let (layout, misfits) = (Layout::new(&options, call.settings)?, Misfits::new(&options, &schema)?);
    let logic = batch(move |input| {
        let array = input.array(0);
        let documents: Vec<_> = array.as_string_view().iter().map(|xml| parse_xml(xml?).ok()).collect();
        let roots = documents
            .iter()
            .map(|document| document.iter().map(|document| Content::Element(document.root_element())).collect());
        let mut unfit: Vec<_> =
            (0..input.rows).filter(|&row| array.is_valid(row) && documents[row].is_none()).collect();
        let mut columns = layout
            .read(&roots.enumerate().collect::<Vec<_>>(), input.result, &mut unfit)?
            .as_struct()
            .columns()
            .to_vec();
        misfits.report(&unfit, &array, &mut columns)?;
        Ok(struct_array(columns, input.rows, input.nulls()).into())
    });
    call.returns(schema).variant(variant).with(logic.failing())
}

fn schema_of_xml(call: &mut Call<'_>) -> Result<Term> {
    let (sample, (options, _)) = (sample(call)?, take_options(call, 1)?);
    let document = parse_xml(&sample)?;
    let schema = Layout::new(&options, call.settings)?.infer(&[Content::Element(document.root_element())], true);
    Ok(Term::literal(schema.sql().as_str().into(), DataType::String))
}

fn to_xml(call: &mut Call<'_>) -> Result<Term> {
    let (options, variant) = take_options(call, 1)?;
    super::refuse_opaque(&call.type_of(0))?;
    let writer = Writer {
        layout: Layout::new(&options, call.settings)?,
        atoms: AtomWriter::new(&options, call.settings)?,
        binary: BinaryStyle::of_session(call.settings).unwrap_or(BinaryStyle::HexDiscrete),
        indent: options.get("indent").unwrap_or("    ").into(),
    };
    let row_tag = options.get("rowTag").unwrap_or("ROW").to_owned();
    call.variant(variant).with(batch(move |input| {
        let array = input.array(0);
        TextColumn::build(input, input.nulls(), |out, row| {
            {
                writer.element(out, &row_tag, (&array, row, &input.types[0]), 0);
                // Spark ends the one line of an element that it does not indent.
                out.extend(writer.indent.is_empty().then_some(b'\n'));
            }
        })
    }))
}

struct Writer {
    layout: Layout,
    atoms: AtomWriter,
    binary: BinaryStyle,
    indent: String,
}

/// A column, a row of it, and its type.
type Place<'a> = (&'a ArrayRef, usize, &'a DataType);

impl Writer {
    fn element(&self, out: &mut Vec<u8>, name: &str, place @ (array, row, data_type): Place<'_>, depth: usize) {
        let members: Vec<(&str, Place<'_>)> = match data_type {
            DataType::Struct(fields) => fields
                .iter()
                .zip(array.as_struct().columns())
                .map(|(field, column)| (&*field.name, (column, row, &field.data_type)))
                .collect(),
            DataType::Map(of) if of.key == DataType::String => {
                let (keys, values) = (array.as_map().keys().as_string_view(), array.as_map().values());
                Lists::stored(array).range(row).map(|at| (keys.value(at), (values, at, &of.value))).collect()
            }
            DataType::Array(_) => vec![("item", place)],
            _ => vec![(&self.layout.value_tag, place)],
        };
        let is_attribute =
            |name: &str| name != self.layout.value_tag && name.starts_with(&self.layout.attribute_prefix);
        out.extend(format!("<{name}").bytes());
        for &(name, place) in members.iter().filter(|(name, place)| is_attribute(name) && is_present(place)) {
            out.extend(format!(" {}=\"", &name[self.layout.attribute_prefix.len()..]).bytes());
            self.text(out, place, true);
            out.push(b'"');
        }
        out.push(b'>');
        let (start, mut has_children) = (out.len(), false);
        for &(name, place @ (array, row, data_type)) in members.iter().filter(|(name, _)| !is_attribute(name)) {
            let repeated: Vec<Place<'_>> = match data_type {
                DataType::Array(of) if is_present(&place) => Lists::stored(array)
                    .range(row)
                    .map(|at| (array.as_list::<i32>().values(), at, &of.element))
                    .collect(),
                _ => vec![place],
            };
            for place in repeated.into_iter().filter(is_present) {
                if name == self.layout.value_tag {
                    self.text(out, place, false);
                } else {
                    has_children = true;
                    self.new_line(out, depth + 1);
                    self.element(out, name, place, depth + 1);
                }
            }
        }
        if out.len() == start && data_type.is_nested() {
            return out.insert(start - 1, b'/');
        }
        if has_children {
            self.new_line(out, depth);
        }
        out.extend(format!("</{name}>").bytes());
    }

    fn new_line(&self, out: &mut Vec<u8>, depth: usize) {
        out.extend((!self.indent.is_empty()).then_some(b'\n'));
        (0..depth).for_each(|_| out.extend_from_slice(self.indent.as_bytes()));
    }

    fn text(&self, out: &mut Vec<u8>, (array, row, data_type): Place<'_>, in_attribute: bool) {
        let start = out.len();
        match data_type {
            DataType::Binary => self.binary.write(out, array.as_binary_view().value(row)),
            _ => self.atoms.write(out, array, row, data_type),
        }
        for byte in out.split_off(start) {
            match byte {
                b'<' => out.extend_from_slice(b"&lt;"),
                b'>' => out.extend_from_slice(b"&gt;"),
                b'&' => out.extend_from_slice(b"&amp;"),
                b'"' if in_attribute => out.extend_from_slice(b"&quot;"),
                _ => out.push(byte),
            }
        }
    }
}

fn is_present((array, row, data_type): &Place<'_>) -> bool {
    array.is_valid(*row) && **data_type != DataType::Null
}
