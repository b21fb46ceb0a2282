# Every test's false-flag rate where they do not: 3PL items, no DIF, and a gap of 1 SD.
seed: 1
replications: 200
items:
  count: 40
  a: {lognormal: [0, 0.3]}
  b: {uniform: [-2, 2]}
  c: 0.2
groups:
  focal: {mean: -1}
samples:
  - {reference: 1000, focal: 1000}
analysis: {methods: [logistic, sibtest, breslow-day, exact, generalized]}
