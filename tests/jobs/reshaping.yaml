framework: standard
components:
  lists: { type: tFixedFlowInput, schema: "key STRING, items STRING", content: "b;3, 1,3,,\na;x\nB;2\nc" }
  items: { type: tNormalize, input: lists, column: items, trim: true, drop_trailing_empty: true }
  print_items: { type: tLogRow, input: items }
  joined: { type: tDenormalize, input: items, columns: [{ column: items, delimiter: "+", merge: true }] }
  print_joined: { type: tLogRow, input: joined }
  first: { type: tUniqRow, input: items, keys: [{ column: key }] }
  print_first: { type: tLogRow, input: first }
  print_again: { type: tLogRow, input: first.duplicate }
  numbers: { type: tConvertType, input: items, schema: "key STRING, items INT", empty_to_null: true }
  print_unconverted: { type: tLogRow, input: numbers.reject }
  totals:
    type: tAggregateRow
    input: numbers
    group_by: [{ column: key }]
    operations:
      - { output: rows, function: count, column: items }
      - { output: sum, function: sum, column: items }
      - { output: last, function: last, column: items }
      - { output: kinds, function: distinct, column: items, ignore_null: true }
  print_totals: { type: tLogRow, input: totals }
  odd: { type: tFilterRow, input: numbers, conditions: [{ column: items, operator: "!=", value: "2" }], condition: 'input_row.key.equals("b")' }
  print_even: { type: tLogRow, input: odd.reject }
  named:
    type: tJavaRow
    input: odd
    schema: size STRING, note STRING
    code: |
      int doubled = input_row.items * 2;
      if (doubled > 2) { output_row.size = "big"; output_row.note = "saw " + doubled; } else output_row.size = "small";
  print_named: { type: tLogRow, input: named }
