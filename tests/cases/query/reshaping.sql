CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
SELECT explode(map('a', 1, 'b', 2)) AS (k, v), posexplode(array('x'));
SELECT id, tag FROM emp LATERAL VIEW OUTER explode(IF(id = 1, array('a', 'b'), array())) t AS tag WHERE id < 3;
SELECT * FROM inline(array(struct(1, 'a'), NULL)) AS t(n, s);
SELECT stack(2, 1, 'a', 2);
SELECT explode(collect_set(dept)) FROM emp;
SELECT id, n FROM emp, LATERAL explode(sequence(1, id)) AS t(n) WHERE id < 3;
SELECT 1 + explode(array(1));
SELECT explode(array(1)) AS (a, b);
SELECT * FROM range(10, 0, -4);
SELECT * FROM (SELECT dept, pay, id FROM emp) PIVOT (count(id) AS n, sum(id) FOR pay IN (200, 300 AS top));
SELECT * FROM (SELECT dept, pay, name FROM emp) PIVOT (max(name) FOR (dept, pay) IN ((10, 200), (20, 200)));
SELECT * FROM emp UNPIVOT (value FOR key IN (dept, pay AS salary)) WHERE id > 2;
SELECT * FROM emp UNPIVOT INCLUDE NULLS (value FOR key IN (dept, pay)) WHERE id = 4;
FROM emp |> WHERE pay IS NOT NULL |> EXTEND pay * 2 AS twice |> SET pay = 0 |> DROP name;
FROM VALUES (1) AS t(a) |> SET a = 0 |> SELECT a, t.a AS gone;
FROM emp |> AGGREGATE sum(pay) AS total GROUP BY dept AS d |> ORDER BY total DESC |> LIMIT 1;
FROM emp |> SELECT max(pay);
