CREATE TEMPORARY VIEW source USING parquet OPTIONS (path '${data}/parquet/spark.parquet');
CREATE TABLE as_parquet USING parquet AS SELECT * FROM source;
SELECT * FROM as_parquet;
CREATE TABLE as_json USING json AS SELECT * EXCEPT (day, at) FROM source;
SELECT * FROM as_json;
CREATE TABLE as_csv USING csv OPTIONS (header 'true', compression 'gzip') AS SELECT * EXCEPT (bin, day, at, arr, m, st) FROM source;
SELECT * FROM as_csv;
CREATE TABLE nested_csv USING csv AS SELECT arr FROM source;

INSERT OVERWRITE DIRECTORY '${tmp}/quoted' USING csv SELECT 'a,b', 'q"r', '', CAST(NULL AS INT), ' padded ';
SELECT * FROM text.`${tmp}/quoted`;

CREATE TABLE sales (amount INT, day DATE, shop STRING) USING parquet PARTITIONED BY (day, shop);
INSERT INTO sales VALUES (1, DATE '2026-01-01', 'a/b=c'), (2, DATE '2026-01-01', NULL), (3, DATE '2026-01-02', 'z');
SELECT * FROM sales;
SELECT amount FROM sales WHERE day = '2026-01-01' AND shop IS NOT NULL;
INSERT OVERWRITE sales PARTITION (day = '2026-01-01', shop) VALUES (4, 'y');
SELECT * FROM sales;
SET spark.sql.sources.partitionOverwriteMode=dynamic;
INSERT OVERWRITE sales SELECT amount * 10, day, shop FROM sales WHERE shop = 'z';
SELECT * FROM sales;

-- A write that fails leaves the table as it was.
INSERT OVERWRITE sales SELECT INT(1 DIV (2 - id)), DATE '2026-01-02', 'z' FROM range(3);
SELECT * FROM sales;

CREATE TABLE elsewhere USING csv PARTITIONED BY (month) LOCATION '${tmp}/months' AS SELECT 'x' AS v, '01' AS month;
DROP TABLE elsewhere;
SELECT * FROM csv.`${tmp}/months`;
DROP TABLE sales;
CREATE TABLE sales (amount INT) USING parquet;
SELECT * FROM sales;
