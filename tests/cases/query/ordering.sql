CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
SELECT name FROM emp ORDER BY pay DESC NULLS FIRST, id;
SELECT name, -id AS id FROM emp ORDER BY id;
SELECT pay, name FROM emp ORDER BY ALL DESC;
SELECT dept FROM emp GROUP BY dept ORDER BY sum(pay) DESC;
SELECT name FROM (SELECT name FROM emp ORDER BY id LIMIT 2 OFFSET 1) ORDER BY 1;
SELECT DISTINCT dept FROM emp ORDER BY pay;
SELECT name FROM emp ORDER BY 2;
SELECT name FROM emp LIMIT -1;
SELECT name FROM emp LIMIT id;
-- Spark cannot sort by an aggregate once HAVING has needed one that is not selected.
SELECT dept FROM emp GROUP BY dept HAVING count(*) > 0 ORDER BY count(*);
SELECT dept, count(*) FROM emp GROUP BY dept HAVING count(*) > 0 ORDER BY count(*), dept;
SELECT id FROM emp DISTRIBUTE BY dept SORT BY id;
