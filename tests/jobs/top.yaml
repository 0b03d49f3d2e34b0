components:
  scores:
    type: tFixedFlowInput
    schema: team STRING, player STRING, points INT, day DATE, level STRING
    rows:
      - [a, p1, 9, 2026-01-02, "9"]
      - [a, p2, 10, 2026-01-01, "10"]
      - [a, p0, 10, 2026-01-03, "2"]
      - [a, p3, null, 2026-01-04, "1"]
      - [b, p4, 1, 2026-01-05, "3"]
      - [null, p5, 2, 2026-01-06, "4"]
  # The tie between p0 and p2 is cut by the other columns.
  best_of_each: { type: tTopBy, input: scores, top: 1, partition_by: [team], criteria: [{ column: points, sort: num, order: desc }] }
  print_best_of_each: { type: tLogRow, input: best_of_each }
  # Null is the least, and as text 10 comes before 2.
  by_text: { type: tTop, input: scores, top: 4, criteria: [{ column: points, sort: alpha }, { column: day, sort: date, order: desc }] }
  print_by_text: { type: tLogRow, input: by_text }
  text_as_number: { type: tTopBy, input: scores, top: 2, criteria: [{ column: level, sort: num, order: desc }], schema: player STRING }
  print_text_as_number: { type: tLogRow, input: text_as_number }
