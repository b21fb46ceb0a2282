# Makes sample_data/responses.csv:  dif generate configs/sample.yaml -o sample_data/responses.csv
# It is also a small study:         dif simulate configs/sample.yaml
seed: 1
replications: 200

items:                          # or a CSV file with columns item,a,b,c
  count: 12
  a: {uniform: [0.7, 1.2]}      # drawn once, from the seed
  b: {evenly: [-1.2, 1.2]}

dif:                            # added to the focal group's parameters
  - {items: i04, b: 0.7}        # much harder
  - {items: i09, b: -0.45}      # somewhat easier

groups:
  reference: {mean: 0, sd: 1}
  focal: {mean: -0.3, sd: 1}

samples:                        # dif generate uses the first
  - {reference: 1200, focal: 800}
  - {reference: 300, focal: 200}
