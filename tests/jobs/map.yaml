framework: standard
components:
  orders:
    type: tFixedFlowInput
    schema: id INT, shop STRING, items INT
    rows: [[5, b, 7], [1, a, 3], [9, z, 1], [2, null, -7], [3, a, 0]]
  shops: { type: tFixedFlowInput, schema: "shop STRING, city STRING", rows: [[a, first], [a, last], [b, only], [null, nowhere]] }
  tags: { type: tFixedFlowInput, schema: "id INT, tag STRING", rows: [[5, y], [5, x], [2, w]] }
  map:
    type: tMap
    inputs: { o: orders, s: shops, t: tags }
    lookups:
      - { name: s, keys: { shop: o.shop }, join: inner }
      - { name: t, keys: { id: o.id }, match: all }
    variables:
      - { name: half, type: INT, expression: o.items / 2 }
    outputs:
      - name: filled
        filter: o.items != 0
        columns:
          - { name: n, type: INT, expression: 'Numeric.sequence("n", 10, 5)' }
          - { name: text, type: STRING, expression: 'o.id + 1 + ":" + s.city + t.tag + 1 + 1' }
          - { name: half, type: DOUBLE, expression: Var.half }
          - { name: rest, type: INT, expression: "o.items % 2 + (Integer.MAX_VALUE + 1 < 0 ? 100 : 0)" }
      - { name: empty, reject: true, columns: [{ name: id, type: INT, expression: o.id }] }
      - { name: lost, reject_inner_join: true, columns: [{ name: id, type: INT, expression: o.id }] }
  print_filled: { type: tLogRow, input: map.filled }
  print_empty: { type: tLogRow, input: map.empty }
  print_lost: { type: tLogRow, input: map.lost }
