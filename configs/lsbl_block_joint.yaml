# yaml-language-server: $schema=schema.json
task: recovery
title: Three block-sparse vectors with one support, 40 x 100
source: L-SBL Figs. 12-13
trials: 2000
scenario: {rows: 40, columns: 100, vectors: 3, pattern: block}
sweep:
  nonzeros: {start: 27, stop: 39, step: 2}
methods:
  - {name: l-sbl, label: "L-SBL, 6 layers", noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 15 steps", max_iter: 15, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 50 steps", max_iter: 50, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: 6 layers have a lower relative MSE than 50 steps of PC-SBL
    methods: L-SBL, 6 layers
    beat: PC-SBL, 50 steps
    metric: mse
  - text: 6 layers have a lower failure rate than 50 steps of PC-SBL
    methods: L-SBL, 6 layers
    beat: PC-SBL, 50 steps
    metric: failure
  - text: 6 layers cost less than 15 steps of PC-SBL
    methods: L-SBL, 6 layers
    beat: PC-SBL, 15 steps
    metric: time
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on jointly sparse blocks
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
