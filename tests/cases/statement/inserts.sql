CREATE TABLE sales (day STRING, id INT, code CHAR(3), note VARCHAR(4) DEFAULT 'none') USING parquet PARTITIONED BY (day);
INSERT INTO sales VALUES (1, 'a', DEFAULT, 'mon');
INSERT INTO sales (day, id) VALUES ('tue', 2);
INSERT INTO sales PARTITION (day = 'wed') BY NAME SELECT 'b' AS code, 3 AS id;
SELECT *, length(code), code = 'a' FROM sales;
INSERT INTO sales VALUES (4, 'long', 'x', 'mon');
INSERT INTO sales VALUES ('4', 'a', 'x', 'mon');
INSERT INTO sales VALUES (4, 'a');
INSERT OVERWRITE sales PARTITION (day = 'mon') VALUES (11, 'c', 'new');
ALTER TABLE sales PARTITION (day = 'tue') RENAME TO PARTITION (day = 'a/b');
ALTER TABLE sales DROP PARTITION (day = 'wed');
ALTER TABLE sales DROP PARTITION (day = 'wed');
SHOW PARTITIONS sales;
SELECT id, day FROM sales;
CREATE TABLE low (id INT) USING parquet;
CREATE TABLE high LIKE low;
FROM sales INSERT INTO low SELECT id WHERE id < 10 INSERT OVERWRITE high SELECT id WHERE id >= 10;
WITH more AS (SELECT 7) INSERT INTO low SELECT * FROM more;
SELECT * FROM low, high;
CREATE TABLE nested (tags ARRAY<VARCHAR(2)>, pair STRUCT<a: CHAR(2)>) USING parquet;
INSERT INTO nested VALUES (array('ab'), struct('a'));
INSERT INTO nested VALUES (array('abc'), NULL);
SELECT tags, length(pair.a) AS length FROM nested;
INSERT INTO nested BY NAME SELECT named_struct('b', 'x') AS pair;
CREATE TABLE points (at STRUCT<x: INT, y: INT>, a INT, b INT) USING parquet PARTITIONED BY (a, b);
INSERT INTO points BY NAME SELECT named_struct('y', 2, 'x', 1) AS at, 3 AS b, 4 AS a;
INSERT OVERWRITE points PARTITION (a = 4) SELECT NULL, 5;
INSERT OVERWRITE sales PARTITION (day = '') VALUES (1, 'a', 'b');
SELECT * FROM points;
TRUNCATE TABLE points;
SHOW PARTITIONS points;
-- unlike Spark: it cannot overwrite what it reads
INSERT OVERWRITE low SELECT id * 2 FROM low;
-- unlike Spark: it replaces only tables of Delta and the like
CREATE OR REPLACE TABLE low USING parquet AS SELECT CAST(id AS STRING) AS text FROM low;
-- unlike Spark: the table was replaced
SELECT * FROM low;
