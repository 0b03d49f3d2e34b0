//! The library, as a Rust program uses it.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Date32Array, Decimal128Array, DictionaryArray, ListArray, RecordBatch};
use firesteel::{DataFrame, DataType, Field, SaveMode, SaveOptions, Session, Value};

fn people(session: &Session) -> DataFrame {
    let fields = [Field::new("name", DataType::String, false), Field::new("age", DataType::Int, true)];
    let rows: [[Value; 2]; 2] = [["Maria".into(), 41.into()], ["A name that is far too long".into(), Value::Null]];
    session.create_data_frame(fields, rows).unwrap()
}

fn texts(session: &Session, sql: &str) -> Result<Vec<Vec<String>>, &'static str> {
    session.sql(sql).and_then(|frame| frame.collect()).map(|rows| rows.texts().collect()).map_err(|error| error.class())
}

/// The tables are what Spark 4.1 shows for these rows.
#[test]
fn show_truncates_and_aligns_as_spark_does() {
    let people = people(&Session::new());
    let truncated = "\
+--------------------+----+
|                name| age|
+--------------------+----+
|               Maria|  41|
|A name that is fa...|NULL|
+--------------------+----+
";
    assert_eq!(people.show_string(20, true).unwrap(), truncated);
    let first = "\
+-----+---+
|name |age|
+-----+---+
|Maria|41 |
+-----+---+
only showing top 1 row
";
    assert_eq!(people.show_string(1, false).unwrap(), first);
}

#[test]
fn only_global_views_are_seen_from_another_session() {
    let first = Session::new();
    let second = first.new_session();
    people(&first).create_or_replace_temp_view("private").unwrap();
    people(&first).create_global_temp_view("shared").unwrap();
    assert_eq!(texts(&first, "SELECT max(age) FROM PRIVATE").unwrap(), [["41"]]);
    assert_eq!(texts(&second, "SELECT * FROM private"), Err("TABLE_OR_VIEW_NOT_FOUND"));
    assert_eq!(texts(&second, "SELECT count(*) FROM global_temp.shared").unwrap(), [["2"]]);
    assert_eq!(texts(&second, "SELECT * FROM shared"), Err("TABLE_OR_VIEW_NOT_FOUND"));
    let again = people(&second).create_global_temp_view("shared");
    assert_eq!(again.unwrap_err().class(), "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS");
}

#[test]
fn a_view_is_lazy_and_a_cache_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let (session, path) = (Session::new(), folder.path().join("numbers.csv"));
    std::fs::write(&path, "1\n").unwrap();
    let numbers = session.sql(&format!("SELECT * FROM csv.`{}`", path.display())).unwrap();
    numbers.create_or_replace_temp_view("lazy").unwrap();
    numbers.cache().unwrap().create_or_replace_temp_view("cached").unwrap();
    std::fs::write(&path, "2\n").unwrap();
    assert_eq!(texts(&session, "SELECT * FROM lazy, cached").unwrap(), [["2", "1"]]);
}

#[test]
fn arrow_batches_go_in_and_come_out() {
    let amounts = Decimal128Array::from(vec![Some(1250), None]).with_precision_and_scale(9, 2).unwrap();
    let columns: [(&str, ArrayRef); 4] = [
        ("amount", Arc::new(amounts)),
        ("day", Arc::new(Date32Array::from(vec![Some(20_484), None]))),
        ("word", Arc::new(DictionaryArray::<Int32Type>::from_iter(["flint", "flint"]))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None]), None]))),
    ];
    let (session, batch) = (Session::new(), RecordBatch::try_from_iter(columns).unwrap());
    let rows = session.create_data_frame_from_arrow(&batch.schema(), [batch.clone()]).unwrap().collect().unwrap();
    assert_eq!(rows.schema(), "struct<amount:decimal(9,2),day:date,word:string,list:array<int>>");
    assert_eq!(
        rows.texts().collect::<Vec<_>>(),
        [["12.50", "2026-01-31", "flint", "[1,null]"], ["NULL", "NULL", "flint", "NULL"]]
    );
    assert_eq!(rows.to_arrow()[0].columns()[..2], batch.columns()[..2]);
}

#[test]
fn rows_that_do_not_fit_their_fields_are_refused() {
    let refusal = |value: Value| {
        Session::new()
            .create_data_frame([Field::new("n", DataType::Byte, false)], [[value]])
            .err()
            .map(|error| error.class())
    };
    assert_eq!(refusal(127.into()), None);
    for value in [128.into(), "1".into(), Value::Null] {
        assert_eq!(refusal(value), Some("FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME"));
    }
}

#[test]
fn save_as_table_has_sparks_modes() {
    let warehouse = tempfile::tempdir().unwrap();
    let open = || Session::builder().warehouse(warehouse.path()).build();
    let session = open();
    let save = |sql, mode| {
        let options = SaveOptions { mode, format: "orc", partition_by: &["the day"] };
        let saved = session.sql(sql).unwrap().save_as_table("default.t", options).map_err(|error| error.class());
        saved.and_then(|()| texts(&open(), "SELECT * FROM t ORDER BY 1")).map(|rows| rows.concat().join(" "))
    };
    assert_eq!(save("SELECT 7 AS `the day`, 1 AS v", SaveMode::Append).unwrap(), "1 7");
    assert_eq!(save("SELECT 8 AS `the day`, 2 AS v", SaveMode::Append).unwrap(), "1 7 2 8");
    assert_eq!(save("TABLE t", SaveMode::ErrorIfExists), Err("TABLE_OR_VIEW_ALREADY_EXISTS"));
    assert_eq!(save("TABLE t LIMIT 0", SaveMode::Ignore).unwrap(), "1 7 2 8");
    assert_eq!(save("SELECT 'new' AS w, `the day` FROM t WHERE v = 2", SaveMode::Overwrite).unwrap(), "new 8");
    assert_eq!(texts(&session, "SHOW TABLES").unwrap(), [["t"]]);
}
