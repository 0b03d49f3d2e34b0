CREATE TEMPORARY VIEW sales AS SELECT id, id % 100 AS item, id % 7 AS shop FROM range(1000);
CREATE TEMPORARY VIEW items AS SELECT id AS item, concat('item ', id) AS name FROM range(100);
CREATE TEMPORARY VIEW shops AS SELECT id AS shop FROM range(7);

-- Constants fold, and the cast moves from the column to the constant. A constant that fails waits for a row.
-- explain: optimized
SELECT CASE WHEN n > 5 THEN 1 / 0 ELSE 2 * 3 END AS x FROM VALUES (1), (2) AS t(n) WHERE NOT (n >= 1L + 1L);

-- The filter crosses the equality, the join's key comes out of the OR, and the table's keys filter the other scan.
-- explain: optimized, physical
SELECT count(*) FROM range(1000) a, range(50) b WHERE (a.id = b.id AND a.id < 10) OR (a.id = b.id AND a.id > 45);

-- The two small tables have no condition between them, so they are not joined to each other.
-- explain: optimized
SELECT count(*) FROM items, shops, sales WHERE sales.item = items.item AND sales.shop = shops.shop AND items.item < 3;

-- A filter that drops padded rows makes the outer join an inner one. One that keeps them must not.
-- explain: optimized
SELECT count(*) FROM items LEFT JOIN shops ON item = shop WHERE shop > 2;
-- explain: optimized
SELECT count(*) FROM items LEFT JOIN shops ON item = shop WHERE coalesce(shop, 9) > 2;

-- A CTE that is read twice is computed once, for the rows that either reference keeps.
-- explain: optimized
WITH totals AS (SELECT shop, sum(id) AS total FROM sales GROUP BY shop)
SELECT a.total - b.total AS gap FROM totals a, totals b WHERE a.shop = 1 AND b.shop = 2;

-- A limit over a sort is a top-N, and a filtered rank bounds its window.
-- explain: physical
SELECT id + 1 AS next FROM sales ORDER BY item DESC, id LIMIT 3;
-- explain: physical
SELECT shop, id FROM (SELECT *, row_number() OVER (PARTITION BY shop ORDER BY id DESC) AS n FROM sales) WHERE n <= 1;

-- Grouping sets are rolled up from the finest groups, except under DISTINCT.
-- explain: physical
SELECT shop, item, sum(id) FROM sales WHERE id < 3 GROUP BY ROLLUP (shop, item);
SELECT shop, count(DISTINCT item), count(DISTINCT id % 2), sum(id) FROM sales WHERE shop < 2 GROUP BY ROLLUP (shop);

-- A filter guards the division from the rows that it drops, wherever the two end up.
SELECT count(*) FROM (SELECT * FROM sales WHERE shop <> 0) WHERE 14 / shop > 3;
SELECT sum(14 DIV shop) FILTER (WHERE shop <> 0) AS total FROM sales;

-- The large side is grouped before the join, and the row that the join pads counts for nothing.
CREATE TEMPORARY VIEW visits AS SELECT id, CAST(id / 20000 AS BIGINT) AS shop FROM range(60000);
SELECT s.shop, count(v.id), max(v.id) FROM shops s LEFT JOIN visits v ON s.shop = v.shop GROUP BY s.shop;
