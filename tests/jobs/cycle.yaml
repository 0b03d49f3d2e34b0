components:
  a: { type: tUnite, inputs: { x: b, y: nowhere } }
  b: { type: tReplicate, input: a }
