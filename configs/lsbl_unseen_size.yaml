# yaml-language-server: $schema=schema.json
task: recovery
title: The shared network on a size that it never saw, 60 x 100
source: L-SBL, beyond the paper
trials: 600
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
  - text: From K = 26 up, with the paper's amplitudes, the same weights have a lower relative MSE than 100 EM steps
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: mse
    where: {nonzeros: [26, 30, 34], amplitudes: uniform}
  - text: From K = 26 up, with the paper's amplitudes, the same weights have a lower failure rate than 100 EM steps
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: failure
    where: {nonzeros: [26, 30, 34], amplitudes: uniform}
  - text: With Gaussian amplitudes too they have a lower failure rate
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: failure
    where: {amplitudes: gaussian}
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule, on an unseen size
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
