# dif analyze -c configs/analyze.yaml
# Every key is optional, flags override it, and paths are relative to this file.
data: ../sample_data/responses.csv

groups:
  group: {reference: reference, focal: [focal]}   # without `focal`, each other label is one

items: i01..i12                 # names, globs such as i*, or first..last in column order
item_info: ../sample_data/items.csv               # shown on the HTML report's cards

criterion: rights-reached       # number right, and number not reached
purification: {passes: 1, remove: C}              # ETS's two steps; 0 passes is none
methods: [logistic]             # beside MH and STD; or all
