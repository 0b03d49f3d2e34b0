components:
  rows: { type: tFixedFlowInput, schema: "id INT, day DATE, flag BOOLEAN", rows: [[1, 2026-01-01, true]] }
  misspelt:
    type: tSqlRow
    inputs: { row1: rows }
    query: |
      SELECT id,
             dya
      FROM row1
  no_metastore: { type: tSqlRow, sql_context: hive, inputs: { row1: rows }, query: SELECT * FROM sales.orders }
  too_few: { type: tSqlRow, inputs: { row1: rows }, query: SELECT 1, schema: "a INT, b INT" }
  impossible: { type: tSqlRow, inputs: { row1: rows }, query: SELECT day FROM row1, schema: flag BOOLEAN }
  unfit: { type: tDataQualityRules, input: rows, rules: [{ name: r, expression: n > 0, variables: { n: number }, bind: { n: flag } }] }
  unknown_key: { type: tTopBy, input: rows, top: 1, partiton_by: [id] }
  unknown_type: { type: tMysqlOutput, input: rows }
  free_java: { type: tJavaRow, input: rows, schema: id INT, code: "for (;;) {}" }
  sorted: { type: tSortRow, input: rows, criteria: [{ column: id }] }
  no_such_output: { type: tLogRow, input: sorted.reject }
  no_text: { type: tDataQualityRules, input: rows, rules: [{ name: r, expression: id == 'a', variables: { id: text } }] }
  no_date: { type: tDataQualityRules, input: rows, rules: [{ name: r, expression: id == day, variables: { id: date } }] }
  no_boolean: { type: tDataQualityRules, input: rows, rules: [{ name: r, expression: id, variables: { id: boolean } }] }
  no_variable: { type: tDataQualityRules, input: rows, rules: [{ name: r, expression: flag, bind: { flg: flag } }] }
