CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
SELECT NAME, Emp.Dept FROM emp WHERE ID = 1;
SELECT nmae FROM emp;
SELECT * FROM epm;
SELECT uppr(name) FROM emp;
SELECT id FROM emp, emp AS other;
-- A table's name wins over a struct's.
SELECT s.a, s.s.a FROM (SELECT 1 AS a, named_struct('a', 2) AS s) AS s;
SELECT s.*, m.k, r.x, r[0].x FROM (SELECT named_struct('a', 1, 'b', 2) AS s, map('k', 3) AS m, array(named_struct('x', 4)) AS r);
SELECT * EXCEPT (name, s.b) FROM (SELECT name, id, named_struct('a', 1, 'b', 2) AS s FROM emp WHERE id = 1);
-- An input wins over an earlier alias.
SELECT pay * 2 AS pay, pay + 1 AS next, next + 1 AS after FROM emp WHERE id = 1;
SELECT pay AS a, id AS a, a FROM emp;
SELECT CAST(id AS STRING), CAST(id + 1 AS STRING), -id, id IN (1, 2), (id, name), id > 0 AND pay > 0 AND dept > 0 FROM emp WHERE id = 1;
SELECT IDENTIFIER('na' || 'me') FROM IDENTIFIER('e' || 'mp') WHERE IDENTIFIER('emp.id') = 2;
SELECT transform(array(1, 2), id -> id + pay) AS shadowed FROM emp WHERE id = 1;
SET spark.sql.parser.quotedRegexColumnNames = true;
SELECT `(id|pay)?+.+` FROM emp WHERE id = 1;
SET spark.sql.caseSensitive = true;
SELECT NAME FROM emp;
