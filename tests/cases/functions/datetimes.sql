-- Clocks here went forward on 8 March 2026, and back on 1 November.
CREATE TEMPORARY VIEW times AS VALUES (TIMESTAMP '2026-03-07 02:30:00'), (TIMESTAMP '2026-11-01 01:30:00-08:00'),
  (TIMESTAMP '1969-12-31 15:59:59.5'), (TIMESTAMP '2400-01-31 00:00:00'), (NULL) AS t(ts);
SELECT ts + INTERVAL 1 DAY, ts + INTERVAL 23 HOUR, ts + INTERVAL 1 MONTH, unix_timestamp(ts), unix_seconds(ts) FROM times;
SELECT unix_seconds(date_trunc('hour', ts)), date_trunc('week', ts), months_between(ts, '2026-01-31'),
  timestampdiff(DAY, TIMESTAMP '2026-03-08 02:00:00', ts), weekofyear(ts), from_utc_timestamp(ts, 'IST') FROM times;
SELECT date_format(ts, "G yy QQQ MMMM d D EEE 'at' h:mm:ss.SS a k K z XXX Z O VV") AS text FROM times;
SELECT s, p, try_to_timestamp(s, p) FROM VALUES ('20260309', 'yyyyMMdd'), ('2026-3-9', 'yyyy-MM-dd'), ('9 mar 26', 'd MMM yy'),
  ('2026-03-09 x', 'yyyy-MM-dd'), ('2026-060', 'yyyy-DDD'), ('12:05 AM', 'hh:mm a'), ('24', 'HH'), ('2026', 'yyyy[-MM]'),
  ('1.5', 's.SSS'), ('2026-07-01 12 +0200', 'yyyy-MM-dd HH Z'), ('2026', NULL) AS t(s, p);
SELECT to_timestamp(TIMESTAMP_NTZ '2026-01-01 03:00:00', 'y'), to_date(TIMESTAMP_NTZ '2026-01-01 03:00:00', 'y'), to_timestamp_ntz(DATE '2026-01-01', 'y');
SELECT to_date('2026-02-30', 'yyyy-MM-dd');
SELECT date_format(DATE '2026-01-01', 'YYYY');
SELECT sequence(TIMESTAMP '2026-03-07 12:00:00', TIMESTAMP '2026-03-09 12:00:00'), sequence(5, 1, -2);
SELECT extract(DOW_ISO FROM DATE '2026-03-08'), extract(MINUTE FROM INTERVAL '-1 02:03' DAY TO MINUTE), make_date(0, 1, 1);

SET spark.sql.legacy.timeParserPolicy=LEGACY;
SELECT d, date_format(d, 'YYYY-ww u W F') FROM VALUES (DATE '2025-12-28'), (DATE '2026-03-09') AS t(d);
SELECT to_timestamp('2026-3-9 trailing', 'yyyy-MM-dd'), to_timestamp('20260309101112123', 'yyyyMMddHHmmssSSS');

SET spark.sql.legacy.timeParserPolicy=EXCEPTION;
SELECT try_to_timestamp('2026-3-9', 'yyyy-MM-dd');
