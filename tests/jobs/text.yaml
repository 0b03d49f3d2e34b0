framework: standard
components:
  dates:
    type: tFixedFlowInput
    schema: raw STRING, doc STRING
    rows:
      - ["32/01/2026|1.234,5", '{"lines": [{"sku": "a", "n": 1}, {"sku": "b", "n": 2}]}']
      - ["soon|1", "{broken"]
  fields:
    type: tExtractDelimitedFields
    input: dates
    field: raw
    separator: "|"
    thousands_separator: "."
    decimal_separator: ","
    schema: [{ name: day, type: TIMESTAMP, pattern: dd/MM/yyyy }, { name: amount, type: DOUBLE }]
  print_fields: { type: tLogRow, input: fields }
  print_bad_fields: { type: tLogRow, input: fields.reject }
  lines: { type: tExtractJSONFields, input: dates, field: doc, loop: "$.lines[*]", mapping: [{ column: count, query: n }], schema: "sku STRING, count INT", die_on_error: false }
  print_lines: { type: tLogRow, input: lines }
  fits:
    type: tSchemaComplianceCheck
    input: dates
    schema: [{ name: raw, type: STRING, length: 6 }]
  print_too_long: { type: tLogRow, input: fits.reject }
