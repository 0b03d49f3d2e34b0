SELECT a, b, try_add(a, b), try_multiply(a, b), try_divide(a, b), try_mod(a, b)
FROM VALUES (2147483647, 1), (-2147483648, -1), (7, 0), (-7, 3), (NULL, 0) AS t(a, b);
SELECT try_add(s, 1), try_mod(3, s), asinh(-1e300), acosh(1e300), asinh(-1e15), asinh(1e100) FROM VALUES ('2'), ('x') AS t(s);
SELECT 2147483647 + 1;
SELECT 127Y + 1Y;
SELECT 1 % 0;
SELECT a + b, a * b, a / b, a % b, pmod(a, b), a div b
FROM VALUES (cast(-12345678901234.5678 AS DECIMAL(38,18)), cast(0.000003 AS DECIMAL(20,10))), (1, 3) AS t(a, b);
SELECT 99999999999999999999999999999999999999 + 1;
SELECT round(x, 1), bround(x, 1), round(x, -1), round(double(x), 1), ceil(x), floor(x, 1) FROM VALUES (2.25), (-2.35), (95.00), (0.05) AS t(x);
SELECT conv('-1', 10, 16), conv('zz!', 36, -10), bin(-2L) LIKE '1%0', shiftrightunsigned(-1L, 60), log10(1e15), width_bucket(1, 10, 0, 5);
SELECT INTERVAL 1 YEAR / 5, INTERVAL 1 DAY * 1.5, INTERVAL 5 DAY div INTERVAL 36 HOUR, DATE '2026-03-01' - DATE '2026-02-01';
SELECT hash(1, 1L, 'é', 1.5, 1e0, -0.0D, array(1, NULL), struct(true), DATE '2026-01-01', 12345678901234567890.1) AS murmur,
  xxhash64(1, 1L, 'a string of more than thirty-two bytes', 1.5F, X'00') AS xx;
SELECT rand(3), randn(3), uuid(3), shuffle(array(1, 2, 3, 4, 5), 3), randstr(4, 3);

SET spark.sql.ansi.enabled=false;
SELECT 2147483647 + 1, 127Y * 2Y, -(-2147483648), 1 / 0, 1.0 % 0, 99999999999999999999999999999999999999 + 1, abs(-128Y);
