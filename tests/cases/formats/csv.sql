CREATE TEMPORARY VIEW people USING csv OPTIONS (path '${data}/csv/people.csv', header 'true', inferSchema 'true');
SELECT * FROM people;
SELECT count(*), count(name) FROM people WHERE id > 1;
SELECT * FROM csv.`${data}/csv/people.csv`;

CREATE TEMPORARY VIEW european (day DATE, at TIMESTAMP, n INT) USING csv
OPTIONS (path '${data}/csv/european.csv', header 'true', sep '|', dateFormat 'dd/MM/yyyy', timestampFormat 'dd.MM.yyyy HH:mm', nullValue 'NA');
SELECT * FROM european;

CREATE TEMPORARY VIEW spreadsheet USING csv OPTIONS (path '${data}/csv/spreadsheet.csv', header 'true');
-- unlike Spark: the separator and the doubled quotes are recognized, and the plan records them
-- explain: physical
SELECT * FROM spreadsheet;

CREATE TEMPORARY VIEW broken USING csv OPTIONS (path '${data}/csv/multi_line.csv', header 'true');
-- unlike Spark: it would split the value over two rows
SELECT * FROM broken;
CREATE TEMPORARY VIEW whole USING csv OPTIONS (path '${data}/csv/multi_line.csv', header 'true', multiLine 'true');
SELECT * FROM whole;

-- unlike Spark: it would put in a replacement character
SELECT * FROM csv.`${data}/csv/latin1.csv`;
CREATE TEMPORARY VIEW latin USING csv OPTIONS (path '${data}/csv/latin1.csv', header 'true', encoding 'ISO-8859-1');
SELECT * FROM latin;

SELECT * FROM csv.`${data}/csv/missing.csv`;
