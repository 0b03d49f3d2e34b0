//! Whole scans, against the `parquet` crate's own reader.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::Result;
use firesteel_physical::{ColumnStatistics, FilterKind, Flow, ScanFilter, ScanRequest};
use firesteel_storage::{Kind, Place};
use firesteel_types::{DataType, Value};
use firesteel_vector::interchange::import;
use firesteel_vector::{Batch, value_at};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};

use crate::{ParquetFile, ParquetScan, column_statistics};

const ROWS: usize = 700;

fn write_random_file(path: &Path, random: &mut fastrand::Rng) {
    let (null_share, range) = (random.choice([0.0, 0.1, 0.9]).unwrap(), random.choice([3, 100, 100_000]).unwrap());
    let numbers: Vec<_> = (0..ROWS).map(|_| (random.f32() >= null_share).then(|| random.i32(-range..range))).collect();
    fn mapped<T, A: FromIterator<Option<T>>>(numbers: &[Option<i32>], value: impl Fn(i32) -> T) -> A {
        numbers.iter().map(|number| number.map(&value)).collect()
    }
    let decimals =
        |precision| mapped::<_, Decimal128Array>(&numbers, i128::from).with_precision_and_scale(precision, 2).unwrap();
    let columns: [ArrayRef; _] = [
        Arc::new(Int64Array::from_iter_values(0..ROWS as i64)),
        Arc::new(Int32Array::from(numbers.clone())),
        Arc::new(mapped::<_, StringArray>(&numbers, |number| {
            format!("{number}é").repeat(number.unsigned_abs() as usize % 30)
        })),
        Arc::new(mapped::<_, Int8Array>(&numbers, |number| number as i8)),
        Arc::new(mapped::<_, UInt32Array>(&numbers, i32::cast_unsigned)),
        Arc::new(mapped::<_, BooleanArray>(&numbers, |number| number % 3 == 0)),
        Arc::new(mapped::<_, Float64Array>(&numbers, f64::from)),
        Arc::new(mapped::<_, BinaryArray>(&numbers, i32::to_le_bytes)),
        Arc::new(mapped::<_, TimestampMillisecondArray>(&numbers, i64::from)),
        Arc::new(decimals(9)),
        Arc::new(decimals(18)),
        Arc::new(decimals(25)),
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(
            numbers.iter().map(|&number| number.map(|_| [number, None])),
        )),
    ];
    let batch =
        RecordBatch::try_from_iter(columns.into_iter().enumerate().map(|(at, column)| (format!("c{at}"), column)))
            .unwrap();
    let codecs =
        [Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::ZSTD(Default::default()), Compression::LZ4_RAW];
    let properties = WriterProperties::builder()
        .set_compression(random.choice(codecs).unwrap())
        .set_writer_version(random.choice([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]).unwrap())
        .set_dictionary_page_size_limit(random.choice([0, 300, 1 << 20]).unwrap())
        .set_write_batch_size(10)
        .set_data_page_row_count_limit(random.usize(10..300))
        .set_max_row_group_row_count(Some(random.usize(200..900)));
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

/// Passes the values whose hash falls in a share of the range, null among them.
struct Share {
    column: [usize; 1],
    data_type: DataType,
    percent: u32,
}

impl Share {
    fn passes(&self, value: &Value) -> bool {
        format!("{value:?}").bytes().fold(self.percent, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
            % 100
            < self.percent
    }
}

impl ScanFilter for Share {
    fn kind(&self) -> FilterKind {
        FilterKind::Required
    }

    fn columns(&self) -> &[usize] {
        &self.column
    }

    fn test(&self, batch: &Batch) -> Result<BooleanBuffer> {
        let values = batch.columns[0].flatten();
        Ok((0..batch.rows).map(|row| self.passes(&value_at(&values, row, &self.data_type))).collect())
    }

    fn may_pass(&self, _: &[ColumnStatistics]) -> bool {
        true
    }
}

fn rows_of<'a>(
    columns: &[ArrayRef],
    types: impl Iterator<Item = &'a DataType> + Clone,
) -> impl Iterator<Item = Vec<Value>> {
    (0..columns[0].len())
        .map(move |row| columns.iter().zip(types.clone()).map(|(column, of)| value_at(column, row, of)).collect())
}

fn open(path: &Path) -> Result<Arc<ParquetFile>> {
    let place = Place::from(path.to_owned());
    let Ok(Some(Kind::File(version))) = place.kind() else { panic!("{place} is missing") };
    ParquetFile::open(&place, version)
}

fn scan(path: &Path, filters: &[Arc<Share>], batch_rows: usize) -> Result<Vec<Vec<Value>>> {
    let file = open(path)?;
    let fields = file.schema()?;
    let filters = filters.iter().map(|filter| filter.clone() as _).collect();
    let scan =
        ParquetScan::new(fields.clone(), ScanRequest { columns: (0..fields.len()).collect(), filters, batch_rows });
    let mut rows = Vec::new();
    for row_group in 0..file.row_groups() {
        scan.read(&file, row_group, &[], &mut |batch| {
            assert!((1..=batch_rows).contains(&batch.rows));
            let columns: Vec<_> = batch.columns.iter().map(|column| column.flatten()).collect();
            rows.extend(rows_of(&columns, fields.iter().map(|field| &field.data_type)));
            Ok(Flow::Continue)
        })?;
    }
    Ok(rows)
}

#[test]
fn filtered_scans_match_the_library_reader() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(6));
    for round in 0..40 {
        let path = folder.path().join(format!("{round}.parquet"));
        write_random_file(&path, &mut random);
        let fields = open(&path).unwrap().schema().unwrap();
        let share = |_| {
            let (column, percent) = (random.usize(..fields.len()), random.choice([2, 50, 97]).unwrap());
            Arc::new(Share { column: [column], data_type: fields[column].data_type.clone(), percent })
        };
        let filters: Vec<_> = (0..round % 4).map(share).collect();

        let mut expected = Vec::new();
        for batch in ParquetRecordBatchReaderBuilder::try_new(File::open(&path).unwrap()).unwrap().build().unwrap() {
            let types = fields.iter().map(|field| &field.data_type);
            let columns: Vec<_> = batch
                .unwrap()
                .columns()
                .iter()
                .zip(types.clone())
                .map(|(column, to)| import(column, to).unwrap())
                .collect();
            expected.extend(
                rows_of(&columns, types)
                    .filter(|row| filters.iter().all(|filter| filter.passes(&row[filter.column[0]]))),
            );
        }
        assert!(scan(&path, &filters, random.choice([7, 100, 4096]).unwrap()).unwrap() == expected, "round {round}");
    }
}

#[test]
fn damage_gives_an_error_that_names_the_file() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let mut errors = 0;
    for round in 0..60 {
        let path = folder.path().join(format!("{round}.parquet"));
        write_random_file(&path, &mut random);
        let mut bytes = std::fs::read(&path).unwrap();
        for _ in 0..4 {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        std::fs::write(&path, bytes).unwrap();
        if let Err(error) = scan(&path, &[], 4096) {
            assert!(error.message().contains(&format!("{round}.parquet")), "{error}");
            errors += 1;
        }
    }
    assert!(errors > 10);
}

#[test]
fn statistics_cover_all_row_groups() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    write_random_file(&path, &mut fastrand::Rng::with_seed(8));
    let file = open(&path).unwrap();
    let ids = column_statistics(std::slice::from_ref(&file), &file.schema().unwrap()[0]);
    assert_eq!(
        (ids.min, ids.max, ids.nulls, ids.distinct),
        (Some(Value::Int(0)), Some(Value::Int(699)), Some(0), Some(700))
    );
}
