# The banded criterion where groups differ in omitting and no item has DIF, so that any mean
# D-DIF is bias. The items and examinees are simulated. See docs/formula-scoring.md.
seed: 1
replications: 1000
items: items_small_gap.csv
focal_parameters: reference
options: 5
omitting: {intercept: -2.6, tendency: 2.2, difficulty: 0.5}
timing: {intercept: -1.5, ability: -0.4, mean_length: 4}
groups:
  focal: {mean: -0.1, omit: 1.5}
samples:
  - {reference: 400, focal: 200}
analysis: {purification: {passes: 0}}
grid:
  analysis.criterion: [rights, formula-nrw, bivariate, banded]
