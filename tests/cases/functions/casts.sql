CREATE TEMPORARY VIEW texts AS VALUES (' 12 '), ('1.9'), ('-.5e1'), ('1e40'), (''), ('0x1p3'), ('2d'), ('-inf'), ('yes'), ('9223372036854775808') AS t(s);
SELECT s, try_cast(s AS INT), try_cast(s AS DOUBLE), try_cast(s AS DECIMAL(4,1)), try_cast(s AS BOOLEAN) FROM texts;
SELECT cast('1.9' AS INT);
SELECT cast(300 AS TINYINT);
SELECT cast(99.95 AS DECIMAL(3,1));
SELECT cast(DATE '2026-01-01' AS INT);
SELECT x, string(x), string(float(x)), try_cast(x AS DECIMAL(6,2)), try_cast(x AS BIGINT)
FROM VALUES (1e7), (9999999D), (0.001D), (0.00099D), (1.005D), (-0.0D), (4.9e-324), (double('nan')), (1e19) AS t(x);
SELECT s, try_cast(s AS DATE), try_cast(s AS TIMESTAMP), try_cast(s AS TIMESTAMP_NTZ)
FROM VALUES ('2026'), ('2026-3'), ('2026-3-8T2:30'), ('2026-11-01 01:30:00.1234567'), ('2026-01-01 00:00:00 Asia/Tokyo'),
  ('2026-01-01 00:00:00+5:30'), ('2026-01-01 junk'), ('26-01-01'), ('2026-02-29'), ('20260101') AS t(s);
SELECT cast('1-2' AS INTERVAL YEAR TO MONTH), cast("interval -'1 02' day to hour" AS INTERVAL DAY TO HOUR),
  cast(INTERVAL '1 02:03:04.5' DAY TO SECOND AS STRING), cast(INTERVAL '90' MINUTE AS INTERVAL HOUR),
  cast(INTERVAL '1.5' SECOND AS DECIMAL(3,1)), cast(80.7 AS INTERVAL MINUTE);
SELECT try_cast(a AS ARRAY<INT>) AS ints, string(m) AS text
FROM VALUES (array('1', 'x', NULL), map('k', struct(1, array(NULL)))), (NULL, NULL) AS t(a, m);
-- An integer literal has just its own digits beside a decimal.
SELECT typeof(1.5 * 10), typeof(1.5 * int(10)), typeof(1 + 1.5F), typeof('1' + 1), typeof(coalesce('1', 1.5));

SET spark.sql.ansi.enabled=false;
SELECT s, int(s), bigint(s), cast(s AS DECIMAL(4,1)) FROM texts;
SELECT tinyint(300), int(1e19), tinyint(1e19), int(4294967297.9), string(0.00000012), hex(binary(258S)), int(DATE '2026-01-01');
SELECT typeof(1 + 1.5F), typeof('1' + 1), typeof(coalesce('1', 1.5)), '1.5' = 1, true = 1 AS b;
