# yaml-language-server: $schema=schema.json
task: recovery
title: The shared network on a size that it never saw, 60 x 100
trials: 2000
scenario: {rows: 60, columns: 100}
sweep:
  nonzeros: [22, 26, 30, 34]
  amplitudes: [uniform, gaussian]
methods:
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: At K = 26 with the paper's amplitudes, the same weights have a lower relative MSE than 100 EM steps
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: mse
    where: {nonzeros: 26, amplitudes: uniform}
  - text: At K = 26 with the paper's amplitudes, the same weights have a lower failure rate than 100 EM steps
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: failure
    where: {nonzeros: 26, amplitudes: uniform}
  - text: With Gaussian amplitudes too they have a lower relative MSE
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: mse
    where: {amplitudes: gaussian}
  - text: With Gaussian amplitudes too they have a lower failure rate
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: failure
    where: {amplitudes: gaussian}
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on an unseen size
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
