SELECT * FROM json.`${data}/json/events.jsonl`;

CREATE TEMPORARY VIEW typed (id TINYINT, at TIMESTAMP, user MAP<STRING, STRING>, score DECIMAL(3, 1)) USING json
OPTIONS (path '${data}/json/events.jsonl');
SELECT * FROM typed;

-- unlike Spark: it would give one column of corrupt records
SELECT * FROM json.`${data}/json/document.json`;
CREATE TEMPORARY VIEW document USING json OPTIONS (path '${data}/json/document.json', multiLine 'true');
SELECT * FROM document;

SELECT * FROM text.`${data}/json/{document,nothing}.js*`;
