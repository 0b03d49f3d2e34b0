components:
  rows:
    type: tFixedFlowInput
    schema: country STRING, zip STRING, total STRING, vip BOOLEAN, day DATE
    rows:
      - [FR, "75001", "5", false, 2026-07-06]
      - [FR, "7500", "5", false, 2026-07-06]
      - [DE, "1", "0", true, 2026-07-07]
      - [DE, "1", ten, false, 2026-01-05]
      - [GB, "1", "12", false, 2026-01-05]
      - [GB, "2", "12", null, 2026-01-05]
      - [null, "3", "-1", true, 2026-07-06]
  checked:
    type: tDataQualityRules
    input: rows
    statistics: true
    rules: &rules
      - name: shape
        expression: "if (land == 'FR') { length(zip) == 5 } elseif (vip) { total > 0 } else { total >= 10 }"
        bind: { land: country }
      - name: july on a Monday
        expression: if (isInMonth(day, "July")) isOnDayOfWeek(day, 1) && country in ['FR', 'DE']
  print_valid: { type: tLogRow, input: checked }
  print_rejected: { type: tLogRow, input: checked.reject }
  french:
    type: tDQRules
    input: rows
    rules: [{ name: zip, expression: "if (country = 'FR') { matches(zip, '[0-9]{5}') }", variables: { zip: text } }]
  print_french: { type: tLogRow, input: french }
  print_not_french: { type: tLogRow, input: french.not_applicable }
  statistics: { type: tStatCatcher, schema: "origin STRING, message STRING, rows BIGINT" }
  print_statistics: { type: tLogRow, input: statistics }
