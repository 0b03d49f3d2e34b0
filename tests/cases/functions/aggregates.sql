CREATE TEMPORARY VIEW rows AS VALUES ('a', 17, 1.25, 'pear'), ('a', 1, NULL, 'fig'), ('a', 33, 2.50, NULL), ('b', NULL, NULL, NULL),
  ('c', -4, 0.01, 'kiwi'), ('c', -4, 0.02, 'lime') AS t(k, n, m, s);
SELECT k, count(n, m), sum(n), sum(m), avg(n), avg(m), min(s), max_by(s, m), bit_or(n), stddev(n), median(n), percentile_approx(m, 0.5) FROM rows GROUP BY k;
-- Sets and ties follow the order of Spark's hash tables.
SELECT collect_set(n), collect_set(s), mode(s), mode() WITHIN GROUP (ORDER BY s DESC), approx_count_distinct(s) FROM rows;
SELECT count(*), sum(n), min(s), collect_list(n), listagg(s), var_pop(n) FROM rows WHERE n > 100;
SELECT try_sum(x), sum(cast(x AS DECIMAL(38,0))), max(array(x)) FROM VALUES (9223372036854775807L), (9223372036854775807L) AS t(x);
SELECT sum(x) FROM VALUES (9223372036854775807L), (1L) AS t(x);
SELECT sum(x) FROM VALUES (99999999999999999999999999999999999999), (99999999999999999999999999999999999999) AS t(x);
SELECT min(x), max(x) FROM VALUES (double('nan')), (-0.0D), (double('inf')) AS t(x);
SELECT sum(i), avg(i), percentile(i, 0.25) FROM VALUES (INTERVAL 1 MONTH), (INTERVAL 4 MONTH) AS t(i);
SELECT approx_count_distinct(id), approx_count_distinct(id % 300) FROM range(5000);
SELECT approx_percentile(id, array(0.1, 0.5, 0.93), 20), approx_percentile(id, array(0.001, 0.5, 0.77)), approx_percentile(id, 0.4, 2) FROM range(0, 30000, 1, 1);
SELECT approx_percentile(id, array(0.3, 0.5, 0.7), 4), histogram_numeric(double(id), 3) FROM range(0, 11, 1, 1);
