# yaml-language-server: $schema=../../docs/job.schema.json
name: best_customers
framework: batch
context: { day: "2026-01-31" }
conf: { spark.sql.ansi.enabled: false } # as in the two Talend files beside this one
components:
  orders:
    type: tFileInputDelimited
    path: data/orders-${day}.csv
    separator: ","
    header: 1
    keep_empty: true
    schema: id INT, country STRING, customer STRING, amount DECIMAL(20,2)
  valid:
    type: tDataQualityRules
    input: orders
    library: rules.json
    rules:
      - name: positive
        bind: { land: country, total: amount }
  totals:
    type: tSqlRow
    inputs: { row1: valid }
    query: SELECT country, customer, sum(amount) AS total FROM row1 GROUP BY 1, 2
  best:
    type: tTopBy
    input: totals
    top: 3
    partition_by: [country]
    criteria: [{ column: total, sort: num, order: desc }]
  print:
    type: tLogRow
    input: best
