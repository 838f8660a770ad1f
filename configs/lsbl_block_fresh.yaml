# yaml-language-server: $schema=schema.json
task: recovery
title: Block-sparse vectors with a new matrix in each trial, 40 x 100
source: L-SBL Figs. 8-9
trials: 2000
scenario: {rows: 40, columns: 100, pattern: block}
sweep:
  nonzeros: {start: 21, stop: 33, step: 3}
  matrix: [fresh, fixed]  # L-SBL has weights trained for each
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 15 steps", max_iter: 15, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: Trained for any matrix, L-SBL still has a lower relative MSE than PC-SBL
    methods: L-SBL
    beat: ["PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: mse
    where: {matrix: fresh}
  - text: Trained for any matrix, L-SBL still has a lower failure rate than PC-SBL
    methods: L-SBL
    beat: ["PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: failure
    where: {matrix: fresh}
  - text: L-SBL has a lower relative MSE when it is trained for one matrix
    methods: L-SBL
    beat: L-SBL
    metric: mse
    where: {matrix: fixed}
    beat_where: {matrix: fresh}
  - text: L-SBL has a lower failure rate when it is trained for one matrix
    methods: L-SBL
    beat: L-SBL
    metric: failure
    where: {matrix: fixed}
    beat_where: {matrix: fresh}
  - text: Eight learned layers of the paper's network have a lower MSE than 8 fixed-point steps on blocks with any matrix
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL
    beat: Fixed point, 8 steps
    where: {matrix: fresh}
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on blocks with any matrix
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    where: {matrix: fresh}
