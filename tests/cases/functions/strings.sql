SELECT pos, substr('añb🙂cdefghijklmno', pos, 3), substr('añb🙂cdefghijklmno', pos), hex(substr(X'010203', pos, 2)), locate('🙂', 'añb🙂', pos)
FROM VALUES (0), (2), (-2), (-18), (99), (NULL) AS t(pos);
SELECT lpad('é', 4, '🙂x'), rpad('abc', 2), lpad('a', 3, ''), initcap('éCOLE de-x'), lower('ΟΔΟΣ'), substring_index('aaaa', 'aa', 2), overlay('abc', 'X', 0);
SELECT s, p, s LIKE p FROM VALUES ('a_c', 'a\\_c'), ('abc', 'a\\_c'), ('a\nb', 'a_b'), ('aba', 'ab%ba'), ('', '%'), ('x', NULL) AS t(s, p);
SELECT 'a' LIKE 'a\\';
SELECT p, regexp_replace('Ab1 é_٣\n', p, '<$0>') AS marked FROM VALUES ('\\w+'), ('\\d'), ('$'), ('(?m)^'), ('.$'), ('x*'), ('(?i)aB|É'),
  ('[\\w&&[^b]]'), ('[]A-]'), ('\\p{Punct}|\\p{Lu}'), ('\\Q \\E.'), ('(?<=A)b'), ('\\w++1'), ('(?x) A b # note'), ('\\u00e9|\\x31') AS t(p);
SELECT regexp_replace('ab', '(?<first>a)(b)', '$2$' || '{first}\\$$10'), regexp_extract_all('a1b', '[0-9]*', 0), regexp_extract('x', '(y)', 5);
SELECT regexp_extract('y', '(y)', 5);
SELECT 'a' RLIKE '{';
SELECT p, split('a.b,,c,', p), split('a.b,,c,', p, 3) FROM VALUES (','), ('\\.'), ('.'), (''), ('x*'), ('(?=,)') AS t(p);
SELECT format_string('%,d|%(.2f|%10.3e|%g|%#x|%S|%b|%-3c|%2$+.0f', 1234567, -2.675D, 0.00012345D, 1234567.0D, -1, 'é', NULL, 65) AS text;
SELECT format_number(2.675D, 2), format_number(-0.5, 0), format_number(0.256, '0.0%'), format_number(-1234.5, '#,##0.00;(#)');
SELECT x, to_char(x, 'S9,999.99'), to_char(x, '$000.0MI'), to_char(x, '9999PR') FROM VALUES (0.00), (-5.00), (12.50), (-1234.56) AS t(x);
SELECT s, try_to_number(s, '9,999.99PR') FROM VALUES ('<1,234.5>'), ('1234'), ('.5'), (''), ('1.234') AS t(s);
SELECT u, try_parse_url(u, 'HOST'), try_parse_url(u, 'FILE'), try_parse_url(u, 'QUERY', 'b')
FROM VALUES ('http://u@a.org:80/p?ab=1&b=2#f'), ('http://a_b.org'), ('/only/path'), ('mailto:a@b'), ('http://a.org/a b') AS t(u);
SELECT length(base64(repeat('x', 58))), hex(encode('🙂', 'UTF-16LE')), unbase64('Y W\nJj'), reflect('java.lang.Integer', 'toHexString', -1);
