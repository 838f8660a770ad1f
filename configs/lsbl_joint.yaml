# yaml-language-server: $schema=schema.json
task: recovery
title: Three vectors with one support, 30 x 50
source: L-SBL Figs. 10-11
trials: 2000
scenario: {vectors: 3}
sweep:
  nonzeros: {start: 12, stop: 26, step: 2}
methods:
  - {name: l-sbl, label: "L-SBL, 11 layers", noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: m-sbl, label: "M-SBL, 11 steps", max_iter: 11, noise: 0}
  - {name: m-sbl, label: "M-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: 11 layers have a lower relative MSE than 11 steps of M-SBL
    methods: L-SBL, 11 layers
    beat: M-SBL, 11 steps
    metric: mse
  - text: 11 layers have a lower failure rate than 11 steps of M-SBL
    methods: L-SBL, 11 layers
    beat: M-SBL, 11 steps
    metric: failure
  - text: 11 layers come within 25% of the relative MSE of 100 steps, or do better
    methods: L-SBL, 11 layers
    beat: M-SBL, 100 steps
    metric: mse
    margin: 0.25
  - text: 11 layers come within 25% of the failure rate of 100 steps, or do better
    methods: L-SBL, 11 layers
    beat: M-SBL, 100 steps
    metric: failure
    margin: 0.25
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on jointly sparse vectors
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
