SELECT p, get_json_object('{"a": [{"b": [1, 2.50]}, {"b": [1e2], "c": "x\\ty"}], "n": null, "d e": true}', p) AS found
FROM VALUES ('$'), ('$.a[1].c'), ('$.a[*].c'), ('$.a[*].b'), ('$.a[*].b[*]'), ('$.a[0].b[*]'), ('$.n'), ("$['d e']"), ('$.a[9]'), ('a') AS t(p);
SELECT j, from_json(j, 'a INT, b ARRAY<DOUBLE>') AS parsed, json_array_length(j)
FROM VALUES ('{"a": 1, "b": [1, "NaN"]}'), ('{"a": "x", "b": []}'), ('{"a": 1'), ('[1]'), (''), (NULL) AS t(j);
SELECT from_json('{"a": "x"}', 'a INT', map('mode', 'FAILFAST'));
SELECT json_tuple('{"a": {"b": 1}, "c": "é"}', 'c', 'a', 'z');
SELECT c, from_csv(c, 'a INT, b STRING') AS parsed FROM VALUES ('1,"x,y"'), ('z,w'), ('1'), ('1,2,3'), (NULL) AS t(c);
SELECT xpath(x, '//i[@n != 2]/text() | //j/@n'), xpath_string(x, 'r/i[2]/following-sibling::*'), xpath_double(x, 'sum(//@n) div count(r/*)')
FROM VALUES ('<r><i n="1">a</i><i n="2">b</i><j n="6">c<k>d</k></j></r>'), ('<r/>'), ('') AS t(x);
SELECT from_xml('<r><p id="1">a</p><p>b</p><n>x</n></r>', 'p ARRAY<STRUCT<_id: INT, _VALUE: STRING>>, z INT') AS parsed,
  to_xml(named_struct('a', named_struct('_k', 1, 'b', array(1, 2)), 'c', NULL)) AS written;
SELECT v, schema_of_variant(v), try_variant_get(v, '$.a', 'decimal(3,1)') AS a, try_cast(v AS STRING) AS s, try_cast(v AS MAP<STRING, INT>) AS m
FROM (SELECT try_parse_json(j) AS v FROM VALUES ('{"b": 1e1, "a": "2.25"}'), ('[1, null]'), ('"x"'), ('null'), ('{"a": 1, "a": 2}') AS t(j));
SELECT variant_get(parse_json('"x"'), '$', 'int');
SELECT to_csv(struct(X'41FF')), to_xml(struct(X'41FF'), map('indent', ''));

SET spark.sql.binaryOutputStyle=BASE64;
SELECT to_csv(struct(X'41FF'));
SELECT xpath_int(concat('<r>', repeat('<a b="/>"/><!-- <c> -->', 300), '</r>'), 'count(//a)');
-- unlike Spark: the depth of XML is limited.
SELECT xpath_string(concat(repeat('<a b="/>">', 100000), repeat('</a>', 100000)), 'a');
