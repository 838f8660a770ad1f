# yaml-language-server: $schema=schema.json
task: recovery
title: The cost of a layer and of an EM step, 30 x 50
source: L-SBL, on cost
trials: 10000
scenario: {nonzeros: 13}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
  - {name: sbl, label: "SBL, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [time, mse]}
claims:
  - text: 8 layers take less time than 100 EM steps, by a factor of 5 or more
    methods: L-SBL
    beat: SBL, 100 steps
    margin: -0.8
    headline: true
  - text: A layer costs about as much as an EM step, and at most twice as much
    methods: L-SBL
    beat: SBL, 8 steps
    margin: 1
