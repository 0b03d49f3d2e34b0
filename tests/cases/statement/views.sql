CREATE TEMPORARY VIEW base AS SELECT 1 AS a;
CREATE TEMPORARY VIEW above (b) AS SELECT a + 1 FROM base;
CREATE TEMPORARY VIEW base AS SELECT 2 AS a;
-- A view follows what it reads.
CREATE OR REPLACE TEMPORARY VIEW base AS SELECT 0 AS other, 10 AS a;
SELECT * FROM above;
CREATE OR REPLACE TEMPORARY VIEW base AS SELECT b AS a FROM above;
CREATE OR REPLACE TEMPORARY VIEW base AS SELECT 10 AS renamed;
SELECT * FROM above;
CREATE VIEW lasting AS SELECT * FROM base;
-- A temporary view shadows a table, but not within a view that was made before it.
CREATE TABLE t USING parquet AS SELECT 'table' AS origin;
CREATE VIEW earlier AS SELECT * FROM t;
CREATE TEMPORARY VIEW t AS SELECT concat('view of ', origin) AS origin FROM t;
SELECT * FROM t, default.t, earlier;
CREATE GLOBAL TEMPORARY VIEW shared AS SELECT 5 AS n;
SELECT global_temp.shared.n FROM global_temp.shared;
SELECT * FROM shared;
-- A view keeps the settings that it was made under.
SET spark.sql.ansi.enabled = false;
CREATE TEMPORARY VIEW lenient AS SELECT CAST('x' AS INT) AS n;
SET spark.sql.ansi.enabled = true;
SELECT * FROM lenient;
-- A cache follows writes to what it read.
CACHE TABLE earlier;
INSERT INTO default.t VALUES ('more');
SELECT * FROM earlier;
DROP TABLE earlier;
DROP VIEW earlier;
DROP VIEW global_temp.shared;
