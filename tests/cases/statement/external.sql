INSERT OVERWRITE DIRECTORY '${tmp}/elsewhere' USING parquet SELECT 9 AS id;
CREATE TABLE log (id INT, day STRING) USING parquet PARTITIONED BY (day) LOCATION '${tmp}/log';
INSERT INTO log VALUES (1, 'mon'), (2, 'tue');
ALTER TABLE log ADD PARTITION (day = 'wed') LOCATION '${tmp}/elsewhere';
INSERT INTO log PARTITION (day = 'wed') VALUES (10);
SELECT * FROM parquet.`${tmp}/elsewhere`;
-- The files of a dropped partition stay, and come back with it.
ALTER TABLE log DROP PARTITION (day = 'mon');
SELECT * FROM log;
INSERT INTO log VALUES (3, 'mon');
ALTER TABLE log DROP PARTITION (day = 'tue');
SELECT * FROM log;
MSCK REPAIR TABLE log;
SHOW PARTITIONS log;
TRUNCATE TABLE log;
DROP TABLE log;
SELECT * FROM parquet.`${tmp}/log`;
CREATE TABLE loaded (id INT, day STRING) USING parquet PARTITIONED BY (day);
-- unlike Spark: it loads only into Hive tables
LOAD DATA INPATH '${tmp}/elsewhere' INTO TABLE loaded PARTITION (day = 'thu');
-- unlike Spark: the rows were loaded
SELECT * FROM loaded;
-- unlike Spark: this function is Databricks'
SELECT * FROM read_files('${tmp}/elsewhere', format => 'parquet');
