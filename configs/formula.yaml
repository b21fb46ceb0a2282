# A formula-scored test:  dif analyze -c configs/formula.yaml
# The criteria side by side:  dif compare -c configs/formula.yaml
data: ../sample_data/formula.csv
key: ../sample_data/formula_key.csv   # columns item,key,options

pretest: p1..p3                 # studied, but never in another item's criterion
sections: [i01..i30, p1..p3]    # separately timed, so each can end in items not reached
blank: no-response              # everyone was given every item

criterion: formula-nrni         # right - wrong / 4, rounded; not reached is left out
