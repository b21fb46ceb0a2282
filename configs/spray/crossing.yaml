# Test C with one more item, whose curves cross at the groups' mean. See docs/spray.md.
seed: 1
replications: 500
items:
  - test_c.csv
  - {item: crossing, b: 0, c: 0, a_reference: 1.6, a_focal: 0.4}
samples:
  - {reference: 500, focal: 500}
  - {reference: 250, focal: 250}
analysis: {criterion: rights, purification: {passes: 0}}
