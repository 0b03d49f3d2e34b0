CREATE TEMPORARY VIEW dept AS SELECT * FROM VALUES (1, 'tools'), (2, 'toys'), (3, 'empty'), (NULL, 'lost') AS t(id, name);
CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES (1, 10), (1, 30), (2, 20), (2, NULL), (NULL, 5) AS t(dept, pay);

-- Correlated filters move into the join.
-- explain: optimized
SELECT name FROM dept WHERE EXISTS (SELECT * FROM emp WHERE emp.dept = dept.id AND pay > id * 15);

-- A department without rows has no group, yet its count is zero.
-- explain: optimized
SELECT name, (SELECT count(*) + 1 FROM emp WHERE emp.dept = dept.id) AS n FROM dept;

-- No equality says which outer value a row belongs to, so the subquery runs over all of them.
-- explain: optimized
SELECT name, (SELECT max(pay) FROM emp WHERE emp.dept < dept.id OR dept.id IS NULL) AS best FROM dept;

SELECT name, (SELECT count(*) FROM emp WHERE emp.dept = dept.id HAVING count(*) < 2) AS n FROM dept;
SELECT name, pay FROM dept, LATERAL (SELECT pay FROM emp WHERE emp.dept = dept.id ORDER BY pay DESC LIMIT 1);
SELECT name, label FROM dept LEFT JOIN LATERAL (SELECT 'paid' AS label FROM emp WHERE emp.dept = dept.id AND pay > 25);
SELECT name, x FROM dept, LATERAL (SELECT id AS x UNION SELECT pay FROM emp WHERE emp.dept = dept.id);
SELECT name FROM dept WHERE id IN (SELECT dept FROM emp e WHERE pay = (SELECT max(pay) FROM emp WHERE dept = e.dept));
SELECT name, (SELECT pay FROM emp WHERE emp.dept = dept.id) AS pay FROM dept;

-- A null on either side leaves NOT IN unknown, unless the subquery is empty.
SELECT name FROM dept WHERE id NOT IN (SELECT dept FROM emp);
SELECT name FROM dept WHERE id NOT IN (SELECT dept FROM emp WHERE dept IS NOT NULL);
SELECT name FROM dept WHERE id NOT IN (SELECT dept FROM emp WHERE pay > 100);
SELECT name FROM dept WHERE (id, 10) NOT IN (SELECT dept, pay FROM emp);

-- As a value, Spark's IN is false where the standard's is null, and so is its NOT IN.
SELECT name, id IN (SELECT dept FROM emp) AS a, id NOT IN (SELECT dept FROM emp) AS b, NULL IN (SELECT dept FROM emp) AS c FROM dept;
SELECT name FROM dept WHERE (id IN (SELECT dept FROM emp)) = false;

SELECT name, pay FROM dept LEFT JOIN emp ON dept = id AND pay IN (SELECT id * 10 FROM dept);
SELECT dept FROM emp INTERSECT ALL SELECT id FROM dept;
SELECT dept FROM emp EXCEPT ALL SELECT id FROM dept;
