-- unlike Spark: these need its Hive support, with which tests/services/test_files.py compares
CREATE TABLE delimited (id INT, list ARRAY<STRING>, pairs MAP<STRING, INT>, pair STRUCT<a: STRING, b: INT>)
STORED AS TEXTFILE LOCATION '${data}/csv/hive.txt';
-- unlike Spark: as above
SELECT * FROM delimited;

-- unlike Spark: as above
CREATE TABLE open_csv (a STRING, b STRING, c STRING)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' WITH SERDEPROPERTIES ('separatorChar' = ';')
LOCATION '${data}/csv/open.csv' TBLPROPERTIES ('skip.header.line.count' = '1');
-- unlike Spark: as above
SELECT * FROM open_csv;

-- unlike Spark: as above
CREATE TABLE hive_json (id INT, user STRUCT<name: STRING>)
ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe' LOCATION '${data}/json/mixed_case.jsonl';
-- unlike Spark: as above
SELECT * FROM hive_json;
