CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
SELECT dept, count(*), sum(pay) FILTER (WHERE id > 1), count(DISTINCT pay) FROM emp GROUP BY 1;
SELECT dept + 1 AS d, max(name) FROM emp GROUP BY ALL;
SELECT (1 + dept) * 2 FROM emp GROUP BY dept + 1;
SELECT name, max(pay) FROM emp GROUP BY dept;
SELECT name, max(pay) FROM emp;
SELECT dept FROM emp GROUP BY 2;
SELECT max(sum(pay)) FROM emp;
SELECT id FROM emp WHERE max(pay) > 1;
-- In HAVING a name is the input if that is grouped by, and otherwise the alias.
SELECT -dept AS dept FROM emp GROUP BY emp.dept HAVING dept > 10;
SELECT lower(name) AS name FROM emp GROUP BY lower(name) HAVING name = 'ann';
SELECT sum(pay) AS total, total * 2 AS twice FROM emp HAVING total > 100;
SELECT dept, pay, grouping(dept), grouping_id(), count(*) FROM emp GROUP BY ROLLUP (dept, pay);
SELECT dept, pay, grouping__id, sum(pay) FROM emp GROUP BY dept, pay GROUPING SETS ((dept), (pay), ());
SELECT dept, pay, count(*) FROM emp GROUP BY dept, CUBE (pay) HAVING grouping(pay) = 1;
SELECT coalesce(id, -1) AS id, id IS NULL AS total FROM emp GROUP BY emp.id WITH ROLLUP;
SELECT transform(array(dept), x -> x + 1) AS a FROM emp GROUP BY transform(array(dept), y -> y + 1);
SELECT window.start, count(*) FROM VALUES (TIMESTAMP '2026-01-01 00:04:00'), (TIMESTAMP '2026-01-01 00:06:00'), (NULL) AS t(at)
GROUP BY window(at, '10 minutes', '5 minutes');
SELECT window_time(window) AS last FROM (SELECT window(at, '1 hour') FROM VALUES (TIMESTAMP '2026-01-01 00:04:00') AS t(at));
SELECT *, window(at, '1 day', '1 day', '6 hours') FROM VALUES (TIMESTAMP_NTZ '1969-12-31 05:00:00') AS t(at);
SELECT count(*) FROM VALUES (array(map(1, 2, 3, 4))), (array(map(3, 4, 1, 2))) AS t(maps) GROUP BY maps;
