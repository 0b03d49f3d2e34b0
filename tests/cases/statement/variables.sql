DECLARE total INT DEFAULT 1;
DECLARE total INT;
SET VARIABLE total = (SELECT sum(id) FROM range(5)) + total;
SELECT total, session.total + 1 AS next;
-- A column wins over a variable.
SELECT total, system.session.total AS variable FROM VALUES (0) AS t(total);
SET VARIABLE (total) = (SELECT id FROM range(2));
SET total = 3;
EXECUTE IMMEDIATE 'SELECT ? + ?' INTO total USING 20, total;
EXECUTE IMMEDIATE 'SELECT IDENTIFIER(:name) AS v, :text AS t' USING 'total' AS name, 'it''s' AS text;
EXECUTE IMMEDIATE 'SELECT :missing';
BEGIN
  DECLARE sum INT DEFAULT 0;
  outer_loop: FOR row AS SELECT id FROM range(10) DO
    IF row.id % 2 = 0 THEN ITERATE outer_loop; ELSEIF id > 6 THEN LEAVE outer_loop; END IF;
    SET sum = sum + CASE WHEN id > 3 THEN id * 10 ELSE id END;
  END FOR;
  SELECT sum;
END;
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION SELECT 'any' AS caught;
  DECLARE EXIT HANDLER FOR DIVIDE_BY_ZERO SELECT 'division' AS caught;
  SELECT 1 / 0;
  SELECT 'not reached';
END;
DROP TEMPORARY VARIABLE total;
SELECT total;
