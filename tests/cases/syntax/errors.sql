SELCT 1;
SELECT a, FROM t;
SELECT (1 + FROM t;
SELECT * FROM my-table;
SELECT CAST(1 AS STRNG);
SELECT CAST(1 AS VARCHAR);
SELECT 1 IN ();
SELECT * FROM t ORDER BY a SORT BY b;
CREATE TABLE t (a INT) COMMENT 'one' COMMENT 'two';
-- unlike Spark: Delta tables are not built
MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN DELETE;
SET spark.sql.legacy.statisticalAggregate = true;
-- unlike Spark: this setting is not built
SELECT 1;
