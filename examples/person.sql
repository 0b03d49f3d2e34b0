-- firesteel run examples/person.sql
CREATE OR REPLACE TEMPORARY VIEW Person (firstname, lastname, country, state) AS VALUES
  ('James', 'Smith', 'USA', 'CA'),
  ('Michael', 'Rose', 'USA', 'NY'),
  ('Robert', 'Williams', 'USA', 'CA'),
  ('Maria', 'Jones', 'USA', 'FL');

SELECT firstname, lastname FROM Person;
