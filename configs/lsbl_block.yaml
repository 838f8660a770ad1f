# yaml-language-server: $schema=schema.json
task: recovery
title: Block-sparse vectors, 40 x 100
source: L-SBL Figs. 6-7
trials: 2000
scenario: {rows: 40, columns: 100, pattern: block}
sweep:
  nonzeros: {start: 21, stop: 33, step: 2}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 15 steps", max_iter: 15, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: eb-sbl, label: EB-SBL, noise: 0}
  - {name: eb-sbl, label: "EB-SBL from r = 0.9", correlation: 0.9, noise: 0}  # the start in its authors' program
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: 8 layers have a lower relative MSE than EB-SBL, and than PC-SBL with 15 or 100 steps
    methods: L-SBL
    beat: [EB-SBL, EB-SBL from r = 0.9, "PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: mse
  - text: 8 layers have a lower failure rate than EB-SBL, and than PC-SBL with 15 or 100 steps
    methods: L-SBL
    beat: [EB-SBL, EB-SBL from r = 0.9, "PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: failure
  - text: 8 layers cost less than 15 steps of PC-SBL
    methods: L-SBL
    beat: PC-SBL, 15 steps
    metric: time
  - text: Eight learned layers of the paper's network have a lower MSE than 8 fixed-point steps on blocks
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL
    beat: Fixed point, 8 steps
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on blocks
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
