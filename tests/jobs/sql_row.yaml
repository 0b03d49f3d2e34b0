context: { least: "15" }
components:
  people: { type: tFixedFlowInput, schema: { repository: shared/schemas.yaml, name: person }, rows: [[1, Ann], [2, Bo]] }
  pay: { type: tFixedFlowInput, schema: "id INT, amount INT, line INT", rows: [[1, 10, 1], [2, 20, 2]] }
  by_name:
    type: tSqlRow
    inputs: { p: people, s: pay }
    query: SELECT amount, 'extra' AS unused, name FROM p JOIN s USING (id) WHERE amount >= ${least}
    schema: name STRING, amount DECIMAL(5,1)
  print_by_name: { type: tLogRow, input: by_name }
  # The view `s` of the query before is still there.
  by_position:
    type: tSqlRow
    sql_context: spark
    inputs: { best: by_name }
    query: SELECT upper(name), (SELECT count(*) FROM s) FROM best
    schema: who STRING, payments INT
  print_by_position: { type: tLogRow, input: by_position }
  dynamic:
    type: tSqlRow
    sql_context: hive
    inputs: { best: by_name }
    query: SELECT named_struct('tags', map('k', 1)) AS nested, name, int('no number') AS lenient FROM best
    schema: name STRING, *
  print_dynamic: { type: tLogRow, input: dynamic }
