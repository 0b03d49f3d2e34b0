-- No keyword is reserved.
SELECT from, order, select AS limit, 1 end FROM VALUES (1, 2, 3) AS table(from, order, select) ORDER BY order;
SELECT 1a, t.2b, 1e1, 1.e1 AS c, -128Y, 1 -1 FROM VALUES (1, 2) AS t(1a, 2b);
SELECT 'it''s' "\t" r'\t' AS joined, '\u00e9\101\%' AS escaped, `a``b` FROM VALUES (1) AS t(`a``b`);
SELECT /* a /* nested */ comment; */ 1 + 2 * 3 << 1 & 15 AS n, NOT 1 = 2 IS NULL AS b, CAST(NULL AS MAP<INT,ARRAY<INT>>) AS m, 8 >> 1 AS s;
SELECT ((SELECT 1) + 1) AS a, ((SELECT 1) UNION (SELECT 1)) AS b, 1 IN ((SELECT 1), 2) AS c;
SELECT trim(LEADING 'x' FROM 'xax'), substring('abc' FROM 2 FOR 1), position('b' IN 'abc'), extract(YEAR FROM DATE '2026-01-01');
SELECT INTERVAL 1 DAY - 2 HOURS AS a, INTERVAL -'1-2' YEAR TO MONTH AS b, dateadd(MONTH, 1, DATE '2026-01-31') AS c;
SELECT /*+ BROADCAST(t), COALESCE(1) */ * FROM range(1) t;
FROM range(2) SELECT id + 1 AS n WHERE id > 0;
