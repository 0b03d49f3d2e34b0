-- Each country's best customers, from a CSV file and a JSON Lines file. From the repository's root:
--   firesteel run examples/sales/report.sql
CREATE TEMPORARY VIEW orders (id INT, customer_id INT, ordered DATE, item STRING, amount DECIMAL(10, 2))
USING csv OPTIONS (path 'examples/sales/orders.csv', header 'true');

CREATE TEMPORARY VIEW customers USING json OPTIONS (path 'examples/sales/customers.jsonl');

WITH totals AS (
  SELECT c.address.country, c.name, count(*) AS orders, sum(o.amount) AS total, max(o.ordered) AS latest
  FROM orders o JOIN customers c ON o.customer_id = c.id
  GROUP BY ALL
)
SELECT country, rank() OVER (PARTITION BY country ORDER BY total DESC) AS place, name, orders, total, latest
FROM totals
ORDER BY country, place;
