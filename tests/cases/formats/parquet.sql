SELECT * FROM parquet.`${data}/parquet/spark.parquet`;
SELECT * FROM parquet.`${data}/parquet/spark_legacy_v2.parquet`;

SELECT w, count(*), sum(u), sum(d), max(t) FROM parquet.`${data}/parquet/duckdb.parquet` WHERE i % 2 = 0 GROUP BY w;
SELECT i FROM parquet.`${data}/parquet/duckdb.parquet` WHERE w IS NULL AND d BETWEEN 10 AND 15 AND u <> 0;

-- Declared columns match by name, may be wider, and are null where the file lacks them.
CREATE TEMPORARY VIEW widened (absent INT, I BIGINT, f DOUBLE, d3 DECIMAL(20, 4), st STRUCT<b: ARRAY<STRING>, c: INT>)
USING parquet OPTIONS (path '${data}/parquet/spark.parquet');
SELECT * FROM widened;

CREATE TEMPORARY VIEW mismatched (str INT) USING parquet OPTIONS (path '${data}/parquet/spark.parquet');
SELECT * FROM mismatched;

CREATE TEMPORARY VIEW not_parquet USING parquet OPTIONS (path '${data}/csv/people.csv');

SELECT * FROM parquet.`${data}/parquet/spark_old_calendar.parquet`;
