CREATE TEMPORARY FUNCTION area(w DOUBLE, h DOUBLE DEFAULT 1) RETURNS DOUBLE RETURN w * area.h;
SELECT area(2, 3), area(2), area(h => 4, w => 2) AS named;
SELECT area();
SELECT area(d => 1);
SELECT area(id, 2) AS a, count(*) FROM range(2) GROUP BY area(id, 2);
CREATE TEMPORARY FUNCTION below(n INT) RETURNS TABLE (m BIGINT) RETURN SELECT id FROM range(5) WHERE id < n;
SELECT id, m FROM range(3), LATERAL below(id);
SELECT below(1);
SELECT * FROM area(1);
CREATE FUNCTION one() RETURN 1;
CREATE FUNCTION two() RETURN one() + one();
CREATE OR REPLACE FUNCTION one() RETURN two() - 1;
SELECT default.two();
DROP FUNCTION two;
DROP FUNCTION one;
DROP FUNCTION one;
-- unlike Spark: without Hive's jars it cannot load the class
CREATE TEMPORARY FUNCTION later AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFDateAdd';
-- unlike Spark: without Hive's jars it cannot load the class
SELECT later(DATE '2026-01-31', 1) AS day;
