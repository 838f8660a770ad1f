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
  # The best classical rules that we found for so few steps.
  - {name: pc-sbl, label: "PC-SBL, 8 steps", a: 1.5, max_iter: 8, noise: 0}
  - {name: eb-sbl, label: "EB-SBL, 8 steps", window: 8, max_iter: 8, noise: 0}
plot:
  metric: [mse, failure]
  methods: [L-SBL, L-SBL shared, "PC-SBL, 15 steps", "PC-SBL, 100 steps"]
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
  - text: Its relative MSE with any matrix is only slightly higher, by at most half
    methods: L-SBL
    beat: L-SBL
    metric: mse
    where: {matrix: fresh}
    beat_where: {matrix: fixed}
    margin: 0.5
  - text: The paper's network has a lower MSE than as many steps of tuned PC-SBL or EB-SBL, on blocks with any matrix
    methods: L-SBL
    beat: ["PC-SBL, 8 steps", "EB-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {matrix: fresh}
  - text: The shared network has a lower MSE than 8 steps of tuned PC-SBL or EB-SBL, on blocks with any matrix
    methods: L-SBL shared
    beat: ["PC-SBL, 8 steps", "EB-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {matrix: fresh}
