# yaml-language-server: $schema=schema.json
task: recovery
title: Gaussian amplitudes, 30 x 50
source: L-SBL, beyond the paper
trials: 2000
scenario: {amplitudes: gaussian}
sweep:
  nonzeros: {start: 8, stop: 20, step: 2}
methods:  # L-SBL was trained on the paper's amplitudes alone, and the shared network on a mixture of laws.
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
plot: {metric: [mse, failure]}
claims:
  - text: With Gaussian amplitudes L-SBL keeps a lower relative MSE than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: mse
    why: It was trained on the paper's amplitudes, which are all of about one size. The paper does not claim this.
  - text: With Gaussian amplitudes L-SBL keeps a lower failure rate than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: failure
    why: It was trained on the paper's amplitudes, which are all of about one size. The paper does not claim this.
  - text: With Gaussian amplitudes the shared network has a lower failure rate than 100 EM steps
    methods: L-SBL shared
    beat: SBL, 100 steps
    metric: failure
  - text: With Gaussian amplitudes the shared network has a lower relative MSE than L-SBL
    methods: L-SBL shared
    beat: L-SBL
  - text: The paper's network has a lower MSE than as many steps of the fixed-point rule, with Gaussian amplitudes
    methods: L-SBL
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [12, 14, 16, 18, 20]}
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule, with Gaussian amplitudes
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [12, 14, 16, 18, 20]}
