CREATE TEMPORARY VIEW strict (id INT, amount INT) USING csv OPTIONS (path '${data}/csv/flawed.csv', header 'true');
-- unlike Spark: without a mode, a value that does not fit stops the query
SELECT * FROM strict;
-- unlike Spark: so does a field too many
SELECT id FROM strict;

CREATE TEMPORARY VIEW lenient (id INT, amount INT, _corrupt_record STRING) USING csv
OPTIONS (path '${data}/csv/flawed.csv', header 'true', mode 'PERMISSIVE');
SELECT * FROM lenient;
CREATE TEMPORARY VIEW dropping (id INT, amount INT) USING csv OPTIONS (path '${data}/csv/flawed.csv', header 'true', mode 'DROPMALFORMED');
SELECT * FROM dropping;

CREATE TEMPORARY VIEW strict_json (id INT, user STRUCT<age: INT>) USING json OPTIONS (path '${data}/json/flawed.jsonl');
-- unlike Spark: as for CSV
SELECT * FROM strict_json;
CREATE TEMPORARY VIEW lenient_json (id INT, user STRUCT<age: INT>) USING json OPTIONS (path '${data}/json/flawed.jsonl', mode 'PERMISSIVE');
SELECT * FROM lenient_json;
CREATE TEMPORARY VIEW inferred_json USING json OPTIONS (path '${data}/json/flawed.jsonl', mode 'PERMISSIVE');
SELECT * FROM inferred_json;

-- unlike Spark: it would take the title for the header
CREATE TEMPORARY VIEW titled USING csv OPTIONS (path '${data}/csv/titled.csv', header 'true');
-- unlike Spark: it has no skipRows
CREATE TEMPORARY VIEW untitled (id INT, day DATE, amount INT) USING csv OPTIONS (path '${data}/csv/titled.csv', header 'true', skipRows '1');
-- unlike Spark: as above
SELECT id, amount FROM untitled;
-- unlike Spark: it would read the year 46027
SELECT day FROM untitled;

CREATE TEMPORARY VIEW swapped (name STRING, id STRING, born STRING, score STRING) USING csv OPTIONS (path '${data}/csv/people.csv', header 'true');
-- unlike Spark: it would give the ids as names
SELECT name FROM swapped;
