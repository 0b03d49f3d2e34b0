framework: standard
contexts:
  test: { limit: { type: INT, value: 1 } }
  live: { limit: { type: INT, value: 100 } }
components:
  last: { type: tPostjob }
  goodbye: { type: tJava, code: 'System.out.println("post, after " + globalMap.get("hold_NB_LINE") + " rows");', trigger: { on: component_ok, from: last } }
  numbers: { type: tFixedFlowInput, schema: n INT, rows: [[1], [2]] }
  hold: { type: tHashOutput, input: numbers }
  recall: { type: tHashInput, from: hold, trigger: { on: subjob_ok, from: numbers } }
  print: { type: tLogRow, input: recall }
  stop:
    type: tDie
    message: !java '"more than " + context.limit + " rows in " + jobName'
    trigger: { on: if, from: print, condition: '(Integer) globalMap.get("hold_NB_LINE") > context.limit' }
  never: { type: tWarn, message: not reached, trigger: { on: subjob_ok, from: stop } }
  first: { type: tPrejob }
  hello: { type: tJava, code: 'System.out.println("pre");', trigger: { on: component_ok, from: first } }
