# Makes sample_data/formula.csv, its key and its spec:
#   dif generate configs/formula_sample.yaml -o sample_data/formula.csv
seed: 1
items:
  - {count: 30, a: {uniform: [0.6, 1.2]}, b: {evenly: [-1.5, 1.5]}}
  - {item: [p1, p2, p3], a: 0.9, b: [-0.5, 0, 0.5]}
dif:
  - {items: [i07, p2], b: 0.8}
  - {items: i18, b: -0.6}

options: 5                      # an unknown item is guessed among five, unless it is omitted
omitting: {intercept: -2.6, tendency: 2.2, difficulty: 0.5}
timing: {intercept: -1.5, ability: -0.4, mean_length: 3}

groups:                         # the focal group omits more, and runs out of time more often
  focal: {mean: -0.4, omit: 0.4, slow: 0.5}

samples:
  - {reference: 1500, focal: 1000}

analysis:
  criterion: formula-nrni
  pretest: p1..p3
  sections: [i01..i30, p1..p3]
