CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
SELECT id, rank() OVER w, lag(pay, 1, 0) OVER w FROM emp WINDOW w AS (PARTITION BY dept ORDER BY pay, id);
SELECT id, sum(pay) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM emp;
SELECT id, count(*) OVER (ORDER BY pay DESC RANGE BETWEEN CURRENT ROW AND 100 FOLLOWING) AS n FROM emp;
SELECT count(*) OVER (ORDER BY d RANGE 0.5 PRECEDING) AS n FROM VALUES (9.9), (-9.9), (9.5) AS t(d);
SELECT count(*) OVER (ORDER BY d RANGE INTERVAL 1 MONTH PRECEDING) AS n FROM VALUES (DATE '2026-02-28'), (DATE '2026-03-31') AS t(d);
SELECT dept, sum(pay) / sum(sum(pay)) OVER () AS share FROM emp GROUP BY dept;
SELECT id, listagg(name) WITHIN GROUP (ORDER BY name DESC) OVER (PARTITION BY dept) AS names FROM emp;
SELECT rank() FROM emp;
SELECT sum(pay) OVER w FROM emp;
SELECT sum(pay) OVER (ORDER BY id, pay RANGE 1 PRECEDING) FROM emp;
-- unlike Spark: 4.1 has no QUALIFY
SELECT name FROM emp QUALIFY row_number() OVER (PARTITION BY dept ORDER BY pay DESC) = 1;
-- unlike Spark: 4.1 has no QUALIFY
SELECT dept, rank() OVER (ORDER BY sum(pay) DESC) AS place FROM emp GROUP BY dept QUALIFY place = 1;
