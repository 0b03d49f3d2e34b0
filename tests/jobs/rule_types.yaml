# Each type of column that a variable may be bound to. The second row fails every rule.
components:
  rows:
    type: tFixedFlowInput
    schema: d DOUBLE, f FLOAT, i INT, l BIGINT, h SMALLINT, m DECIMAL(3,1), digits STRING, flag BOOLEAN, name STRING, at TIMESTAMP, id INT
    rows:
      - [1.5, 1.5, 2, 2, 2, 1.5, "10", true, Ann, "2026-07-06 08:00:00", 1]
      - [0.5, 0.5, 1, 1, 1, 1.0, "0.5", false, Bo, "2025-07-06 08:00:00", 2]
  checked:
    type: tDataQualityRules
    input: rows
    schema: { repository: shared/schemas.yaml, name: person }
    rules:
      - { name: double, expression: v > 1, variables: { v: number }, bind: { v: d } }
      - { name: float, expression: v > 1, variables: { v: number }, bind: { v: f } }
      - { name: integer, expression: v > 1, variables: { v: number }, bind: { v: i } }
      - { name: long, expression: v > 1, variables: { v: number }, bind: { v: l } }
      - { name: short, expression: v > 1, variables: { v: number }, bind: { v: h } }
      - { name: decimal, expression: v > 1, variables: { v: number }, bind: { v: m } }
      - { name: string, expression: v > 1, variables: { v: number }, bind: { v: digits } }
      - { name: boolean, expression: v, variables: { v: boolean }, bind: { v: flag } }
      - { name: text, expression: length(v) == 3, variables: { v: text }, bind: { v: name } }
      - { name: date, expression: "isInYear(v, 2026)", variables: { v: date }, bind: { v: at } }
  print: { type: tLogRow, input: checked }
