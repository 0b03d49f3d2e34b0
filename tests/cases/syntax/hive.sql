SET firesteel.dialect = hive;
CREATE TABLE visits (id INT, score DOUBLE) USING parquet PARTITIONED BY (day INT);
INSERT INTO visits VALUES (1, 0.5, 9), (2, 1.5, 10), (3, 2.5, 11), (4, 3.5, 12);
-- unlike Spark: this form is Hive's
ALTER TABLE visits DROP PARTITION (day > 9, day <= 10);
-- unlike Spark: this form is Hive's
ALTER TABLE visits ADD COLUMNS (weight DOUBLE PRECISION) CASCADE;
-- unlike Spark: these forms are Hive's
SELECT *, DATE '2026-01-01' + INTERVAL (id * 2) DAY AS later FROM visits ORDER BY id LIMIT 1, 5;
-- unlike Spark: this form is Hive's
SELECT v.id, n FROM visits v LATERAL VIEW explode(array(1, 3)) e AS n JOIN visits w ON w.id = n WHERE v.id = 1;
-- unlike Spark: widgets are Databricks'
CREATE WIDGET TEXT table DEFAULT 'visits';
-- unlike Spark: widgets are Databricks'
SELECT count(*) FROM IDENTIFIER(:table) JOIN $table AS again USING (id);
