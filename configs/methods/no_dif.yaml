# Every test's false-flag rate where its assumptions hold: Rasch items and equal groups.
seed: 1
replications: 200
items: {count: 30, b: {evenly: [-2, 2]}}
scale: 1
samples:
  - {reference: 1000, focal: 1000}
analysis: {methods: [logistic, sibtest, breslow-day, exact, generalized]}
