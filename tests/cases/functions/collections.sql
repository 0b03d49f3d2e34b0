CREATE TEMPORARY VIEW lists AS VALUES (1, array(3, NULL, 1, 3), array(1, 2)), (2, array(), array(NULL)), (NULL, NULL, array(0)),
  (-1, array(9, 8, 7, 6, 5, 4, 3, 2, 1, 9), NULL) AS t(n, a, b);
SELECT try_element_at(a, n), get(a, n), array_contains(a, n), slice(a, n, 2), array_insert(b, n * 3, 7), concat(a, b), arrays_zip(b, b) FROM lists;
SELECT array_distinct(a), array_union(a, b), array_except(a, b), arrays_overlap(a, b), sort_array(a, false), array_max(a) FROM lists;
SELECT transform(a, (x, i) -> x * n + i) AS t, filter(a, x -> x > n) AS f, exists(a, x -> x > 8) AS e, zip_with(a, b, (x, y) -> nvl(x, y)) AS z,
  aggregate(a, 0, (s, x) -> s * 2 + nvl(x, 0), s -> s + n) AS g, array_sort(a, (x, y) -> nvl(y, 0) % 3 - nvl(x, 0) % 3) AS s FROM lists;
SELECT transform(a, x -> transform(b, y -> x + y + n)) AS nested FROM lists;
SELECT a[5] FROM lists WHERE n = 1;
SELECT array_distinct(array(double('nan'), double('nan'))), array(named_struct('x', 1), NULL).x, map(array(1), 'a')[array(1)];
SELECT map_zip_with(m, map('b', 5), (k, x, y) -> concat(k, nvl(x, y))) AS zipped, map_filter(m, (k, v) -> v > 1) AS kept, m.a, map_entries(m)
FROM VALUES (map('a', 1, 'b', NULL, 'c', 2)), (map()), (NULL) AS t(m);
SELECT map(1, 'a', 1, 'b');
SELECT map(NULL, 1);

SET spark.sql.mapKeyDedupPolicy=LAST_WIN;
SELECT map_entries(map(1, 'a', 2, 'b', 1, 'c')), str_to_map('a:1,b,a:2:3');
SELECT n, map(1, 'a', 2, NULL)[n], array_contains(array(1, NULL), n), array_position(array(9, 8, 7, 6, 5, 4, 3, 1, 0, 2, 2), n) FROM lists;
