-- The timestamps are left out, because they read as wall-clock times of the machine's zone.
CREATE TEMPORARY VIEW source AS SELECT * EXCEPT (at, m), map('k', i) AS m FROM orc.`${data}/orc/spark.orc`;
SELECT * FROM source;

CREATE TABLE as_orc USING orc AS SELECT *, TIMESTAMP '1960-01-02 03:04:05.678901' AS at FROM source;
SELECT * FROM as_orc;

CREATE TABLE many USING orc OPTIONS (compression 'zlib') AS
SELECT id, IF(id % 3 = 0, NULL, named_struct('odd', IF(id % 2 = 0, NULL, id * id), 'words', array_repeat('w', INT(id % 4)))) AS s FROM range(1500);
SELECT count(s), count(s.odd), sum(s.odd), sum(size(s.words)) FROM many WHERE id > 10;

-- unlike Spark: its Avro module is a separate download
CREATE TABLE as_avro USING avro AS SELECT * EXCEPT (ym, dt) FROM source;
-- unlike Spark: as above
SELECT * FROM as_avro;
