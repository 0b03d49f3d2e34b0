//! One column of one row group, read at any rows. Pages are decoded when first needed and kept until released, so the
//! filters and the output share the work.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use firesteel_types::DataType;
use firesteel_vector::{Vector, concat, gather, pack_bits, with_primitive};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::corrupt::{Corrupt, Decoded, guarded};
use crate::kernels::{Codes, Simd, Verdicts};
use crate::pages::{Page, PagePlace, Pages};
use crate::plain::Leaf;
use crate::rows::Rows;

pub(crate) struct Column<'a> {
    source: Source<'a>,
    leaf: Leaf<'a>,
    /// The pages that have been found and not yet released, in order.
    slots: VecDeque<Slot>,
    rows_found: u32,
    rows_released: u32,
    rows_in_group: u32,
}

pub(crate) enum Source<'a> {
    Pages(Pages<'a>),
    /// Nested columns and rare encodings. Each batch stands in for a page.
    Library(ParquetRecordBatchReader),
}

struct Slot {
    first_row: u32,
    end_row: u32,
    contents: Contents,
}

enum Contents {
    Found(PagePlace),
    Loaded(Page),
}

/// A filter's verdict on each entry of a column's dictionary, and on null.
pub(crate) struct DictionaryFilter {
    pub entries: Verdicts,
    pub null_passes: bool,
}

impl<'a> Column<'a> {
    pub(crate) fn new(source: Source<'a>, leaf: Leaf<'a>, rows_in_group: u32) -> Self {
        Self { source, leaf, slots: VecDeque::new(), rows_found: 0, rows_released: 0, rows_in_group }
    }

    pub(crate) fn data_type(&self) -> &'a DataType {
        self.leaf.wanted
    }

    /// Promises that no row before `row` will be asked for again.
    pub(crate) fn release(&mut self, row: u32) {
        self.rows_released = row;
        while self.slots.pop_front_if(|slot| slot.end_row <= row).is_some() {}
    }

    /// How many entries the chunk's dictionary has. It is known once any rows are loaded.
    pub(crate) fn dictionary_len(&self) -> Option<usize> {
        if let Source::Pages(pages) = &self.source { pages.dictionary_len() } else { None }
    }

    /// Decodes what reading `rows` will need.
    pub(crate) fn load(&mut self, mut rows: Rows<'_>) -> Decoded<()> {
        while rows.len() > 0 {
            let (page, source, _, [_, rest]) = self.page_of(rows)?;
            if let Page::Codes { .. } = page {
                source.dictionary()?;
            }
            rows = rest;
        }
        Ok(())
    }

    pub(crate) fn dictionary(&mut self) -> Decoded<&ArrayRef> {
        self.source.dictionary()
    }

    /// `rows` must not be empty. Strings keep their dictionary.
    pub(crate) fn read(&mut self, rows: Rows<'_>) -> Decoded<Vector> {
        let (first, mut rest) = self.read_within_page(rows)?;
        if rest.len() == 0 {
            return Ok(first);
        }
        let mut pieces = vec![first];
        while rest.len() > 0 {
            let piece;
            (piece, rest) = self.read_within_page(rest)?;
            pieces.push(piece);
        }
        let codes = pieces.iter().map(|piece| match piece {
            Vector::Dictionary { codes, .. } => Some(Arc::new(codes.clone()) as ArrayRef),
            _ => None,
        });
        if let Some(codes) = codes.collect::<Option<Vec<_>>>() {
            let codes = concat(&codes, self.leaf.wanted)?.as_primitive::<UInt32Type>().clone();
            return Ok(Vector::Dictionary { values: self.dictionary()?.clone(), codes });
        }
        Ok(concat(&pieces.iter().map(Vector::flatten).collect::<Vec<_>>(), self.leaf.wanted)?.into())
    }

    /// Reads those of `rows` that are in the first one's page, and returns the rest.
    fn read_within_page<'r>(&mut self, rows: Rows<'r>) -> Decoded<(Vector, Rows<'r>)> {
        let (page, source, first_row, [rows, rest]) = self.page_of(rows)?;
        let values = match (page, rows) {
            (Page::Values(values), Rows::Dense { start, .. }) => {
                values.slice((start - first_row) as usize, rows.len()).into()
            }
            (Page::Values(values), Rows::Sparse(rows)) => {
                gather(values, &UInt32Array::from_iter_values(rows.iter().map(|row| row - first_row))).into()
            }
            (Page::Codes { codes, nulls }, _) => {
                let nulls = nulls.as_ref().map(|nulls| NullBuffer::new(pick_bits(nulls.inner(), rows, first_row)));
                let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
                let (codes, values) = (codes.select(Simd::best(), rows, first_row), source.dictionary()?);
                with_primitive!(values, table => Vector::flat(look_up(table, &codes, nulls)), _ => {
                    Vector::Dictionary { values: values.clone(), codes: UInt32Array::new(codes.buffer().clone(), nulls) }
                })
            }
        };
        Ok((values, rest))
    }

    /// Tests the codes of those of `rows` that are in the first one's page, unless that page has no codes. Also
    /// returns those rows, and the rest.
    pub(crate) fn test_codes<'r>(
        &mut self,
        rows: Rows<'r>,
        filter: &DictionaryFilter,
    ) -> Decoded<(Option<BooleanBuffer>, [Rows<'r>; 2])> {
        let (page, _, first_row, parts) = self.page_of(rows)?;
        let Page::Codes { codes, nulls } = page else { return Ok((None, parts)) };
        let passing = filter.entries.test(Simd::best(), &codes.select(Simd::best(), parts[0], first_row));
        let passing = match nulls.as_ref().map(|nulls| pick_bits(nulls.inner(), parts[0], first_row)) {
            Some(valid) if filter.null_passes => &passing | &!&valid,
            Some(valid) => &passing & &valid,
            None => passing,
        };
        Ok((Some(passing), parts))
    }

    /// The page of the first of `rows`, that page's first row, and `rows` split where the page ends.
    fn page_of<'r>(&mut self, rows: Rows<'r>) -> Decoded<(&Page, &mut Source<'a>, u32, [Rows<'r>; 2])> {
        let row = rows.first().expect("some row is wanted");
        while self.rows_found <= row {
            self.find_page()?;
        }
        let index = self.slots.partition_point(|slot| slot.end_row <= row);
        let slot = &mut self.slots[index];
        if let (&Contents::Found(place), Source::Pages(pages)) = (&slot.contents, &mut self.source) {
            slot.contents = Contents::Loaded(pages.load(place)?);
        }
        let Contents::Loaded(page) = &slot.contents else { unreachable!("the library's batches come loaded") };
        Ok((page, &mut self.source, slot.first_row, rows.split_before(slot.end_row).into()))
    }

    fn find_page(&mut self) -> Decoded<()> {
        let (rows, contents) = match &mut self.source {
            Source::Pages(pages) => pages.next_place().map(|place| (place.rows(), Contents::Found(place)))?,
            Source::Library(reader) => {
                let batch = guarded(|| reader.next().transpose())?;
                let batch = batch.ok_or_else(|| Corrupt::new("the pages hold fewer rows than the footer says"))?;
                let values =
                    self.leaf.convert(batch.columns().first().ok_or_else(|| Corrupt::new("it has no leaves"))?)?;
                (values.len(), Contents::Loaded(Page::Values(values)))
            }
        };
        if rows > (self.rows_in_group - self.rows_found) as usize {
            return Err(Corrupt::new("the pages hold more rows than the footer says"));
        }
        let slot = Slot { first_row: self.rows_found, end_row: self.rows_found + rows as u32, contents };
        self.rows_found = slot.end_row;
        if slot.end_row > self.rows_released {
            self.slots.push_back(slot);
        }
        Ok(())
    }
}

impl Source<'_> {
    fn dictionary(&mut self) -> Decoded<&ArrayRef> {
        match self {
            Self::Pages(pages) => pages.dictionary(),
            Self::Library(_) => unreachable!("the library's batches have no codes"),
        }
    }
}

fn look_up<T: ArrowPrimitiveType>(
    table: &PrimitiveArray<T>,
    codes: &Codes,
    nulls: Option<NullBuffer>,
) -> PrimitiveArray<T> {
    PrimitiveArray::new(codes.look_up(Simd::best(), table.values()).into(), nulls)
}

/// `bits` are a whole page's.
fn pick_bits(bits: &BooleanBuffer, rows: Rows<'_>, first_row: u32) -> BooleanBuffer {
    match rows {
        Rows::Dense { start, .. } => bits.slice((start - first_row) as usize, rows.len()),
        Rows::Sparse(rows) => {
            let (bytes, last) = (bits.values(), bits.values().len() - 1);
            pack_bits(rows, |row| bytes[((row - first_row) as usize / 8).min(last)] >> ((row - first_row) % 8) & 1 == 1)
        }
    }
}
