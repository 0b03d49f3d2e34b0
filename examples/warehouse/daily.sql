-- Takes one day through the layers, and prints the month so far. Running a day again replaces it.
--   firesteel run -i tables.sql daily.sql -d day=2026-03-01
LOAD DATA LOCAL INPATH 'landing/${day}' OVERWRITE INTO TABLE raw.rides PARTITION (day = '${day}');

INSERT OVERWRITE cleaned.rides PARTITION (day = '${day}')
SELECT DISTINCT
  BIGINT(id),
  initcap(trim(origin)),
  initcap(trim(destination)),
  to_timestamp_ntz(started),
  try_cast(fare AS DECIMAL(8, 2)),
  coalesce(payment, 'unknown')
FROM raw.rides
WHERE day = '${day}' AND try_cast(fare AS DECIMAL(8, 2)) > 0;

INSERT OVERWRITE aggregated.takings PARTITION (day = '${day}')
SELECT origin, count(*), sum(fare), coalesce(sum(fare) FILTER (WHERE payment = 'card'), 0)
FROM cleaned.rides
WHERE day = '${day}'
GROUP BY origin;

SELECT day, origin, rides, takings, by_card, sum(takings) OVER (PARTITION BY origin ORDER BY day) AS so_far
FROM aggregated.takings
WHERE day BETWEEN trunc('${day}', 'month') AND '${day}'
ORDER BY day, origin;
