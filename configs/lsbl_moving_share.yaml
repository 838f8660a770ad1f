# yaml-language-server: $schema=schema.json
# The paper's sketch of its pattern is lost, and which of SBL and M-SBL wins turns on how many targets move.
task: recovery
title: SBL and M-SBL as more of the targets move, 15 x 30
source: L-SBL Figs. 15-16, other shares
trials: 1000
scenario: {rows: 15, columns: 30, pattern: moving}
sweep:
  nonzeros: {start: 4, stop: 8}
  still: [0, 0.25, 0.5]
methods:
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: m-sbl, label: "M-SBL, 100 steps", max_iter: 100, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: With at most a quarter of the targets still, SBL on each vector has a lower relative MSE than M-SBL
    methods: SBL, 100 steps
    beat: M-SBL, 100 steps
    metric: mse
    where: {still: [0, 0.25]}
    why: With half of them still, M-SBL is the better.
  - text: With at most a quarter of the targets still, SBL on each vector has a lower failure rate than M-SBL
    methods: SBL, 100 steps
    beat: M-SBL, 100 steps
    metric: failure
    where: {still: [0, 0.25]}
    why: With half of them still, M-SBL is the better.
