CREATE TEMPORARY VIEW emp AS SELECT * FROM VALUES
  (1, 'Ann', 10, 300), (2, 'Bob', 10, 200), (3, 'Cid', 20, 200), (4, 'Dee', NULL, NULL) AS emp(id, name, dept, pay);
CREATE TEMPORARY VIEW dept AS SELECT * FROM VALUES (10, 'Sales'), (20, 'Legal'), (30, 'Audit') AS dept(dept, title);
SELECT * FROM emp JOIN dept USING (dept);
SELECT dept, emp.dept, d.dept FROM emp FULL JOIN dept AS d USING (dept);
SELECT dept.*, name FROM emp NATURAL RIGHT JOIN dept;
SELECT name FROM emp LEFT ANTI JOIN dept ON emp.dept = dept.dept;
SELECT * FROM emp JOIN dept USING (title);
SELECT title, top FROM dept LEFT JOIN LATERAL (SELECT max(pay) AS top FROM emp WHERE emp.dept = dept.dept);
SELECT title FROM dept, (SELECT max(pay) FROM emp WHERE emp.dept = dept.dept);
SELECT name, (SELECT title FROM dept WHERE dept.dept = emp.dept) FROM emp;
SELECT name FROM emp WHERE (dept, pay) IN (SELECT dept, max(pay) FROM emp GROUP BY dept);
SELECT dept FROM emp GROUP BY dept HAVING EXISTS (SELECT 1 FROM dept WHERE dept.dept * 20 < max(emp.pay));
-- An outer reference reaches one level out.
SELECT (SELECT (SELECT name) FROM dept LIMIT 1) FROM emp;
SELECT (SELECT max(dept) + emp.id FROM dept) FROM emp;
SELECT (SELECT * FROM dept) FROM emp;
