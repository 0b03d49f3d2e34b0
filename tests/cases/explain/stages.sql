CREATE TEMPORARY VIEW orders AS SELECT id, id % 3 AS customer, id * 10 AS amount FROM range(10);
CREATE TEMPORARY FUNCTION with_tax(amount BIGINT) RETURNS BIGINT RETURN amount + amount DIV 5;

-- explain: parsed, analyzed, optimized, physical
WITH totals AS (SELECT customer, sum(with_tax(amount)) AS total FROM orders GROUP BY customer)
SELECT customer, total, rank() OVER (ORDER BY total DESC) AS place
FROM totals
WHERE customer IN (SELECT id FROM range(2))
ORDER BY place
LIMIT 5;

CREATE TABLE report (total BIGINT, day STRING) USING parquet PARTITIONED BY (day);
-- explain: optimized
INSERT OVERWRITE report PARTITION (day = '2026-01-31') SELECT sum(amount) FROM orders;
