-- The operand of BETWEEN is drawn once, so a fifth of the rows pass rather than 0.6 * 0.6 of them.
SELECT round(avg(CAST(rand(1) BETWEEN 0.4 AND 0.6 AS INT)), 1) AS share FROM range(20000);
SELECT count_if(nullif(floor(rand(1) * 2), 0) = 0) AS zeros FROM range(1000);
SELECT nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(id, 1), 2), 3), 4), 5), 6), 7), 8) AS n FROM range(0, 10, 3);
