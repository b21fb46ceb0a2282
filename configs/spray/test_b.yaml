# Spray (1989), Test B: a 52-item social studies reading test. See docs/spray.md.
seed: 1
replications: 100
items: test_b.csv    # as printed: the focal parameters are already rescaled
groups:
  reference: {mean: 0, sd: 1}
  focal: {mean: -0.5, sd: 1}
samples:
  - {reference: 2000, focal: 2000}
  - {reference: 1000, focal: 1000}
  - {reference: 500, focal: 500}
  - {reference: 250, focal: 250}
  - {reference: 100, focal: 100}
  - {reference: 50, focal: 50}
  - {reference: 2000, focal: 200}
  - {reference: 1000, focal: 100}
  - {reference: 500, focal: 50}
analysis:
  criterion: rights
  purification: {passes: 0}
  zero_fill: true    # the report's tables need it; it biases STD, so leave it off elsewhere
