# yaml-language-server: $schema=schema.json
task: recovery
title: Three block-sparse vectors with one support, 40 x 100
source: L-SBL Figs. 12-13
trials: 1500
scenario: {rows: 40, columns: 100, vectors: 3, pattern: block}
sweep:
  nonzeros: {start: 27, stop: 39, step: 2}
methods:
  - {name: l-sbl, label: "L-SBL, 6 layers", noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 15 steps", max_iter: 15, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 50 steps", max_iter: 50, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, a = 1", a: 1, max_iter: 50, noise: 0}
  # The best classical rule that we found for so few steps.
  - {name: pc-sbl, label: "PC-SBL, 8 steps", a: 1.5, max_iter: 8, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 6 steps", a: 1.5, max_iter: 6, noise: 0}
plot:
  metric: [mse, failure]
  methods: ["L-SBL, 6 layers", L-SBL shared, "PC-SBL, 15 steps", "PC-SBL, 50 steps", "PC-SBL, a = 1"]
claims:
  - text: 6 layers have a lower relative MSE than 50 steps of PC-SBL
    methods: L-SBL, 6 layers
    beat: PC-SBL, 50 steps
    metric: mse
  - text: Where PC-SBL fails often (K = 33 to 39), 6 layers have a lower failure rate than its 50 steps
    methods: L-SBL, 6 layers
    beat: PC-SBL, 50 steps
    metric: failure
    where: {nonzeros: [33, 35, 37, 39]}
  - text: 6 layers also have a lower relative MSE than 50 steps of PC-SBL with a = 1
    methods: L-SBL, 6 layers
    beat: PC-SBL, a = 1
    metric: mse
    why: The paper gives no settings. With three vectors a = 1 suits PC-SBL better than its authors' 0.5.
  - text: 6 layers also have a lower failure rate than 50 steps of PC-SBL with a = 1
    methods: L-SBL, 6 layers
    beat: PC-SBL, a = 1
    metric: failure
    why: The paper gives no settings. With three vectors a = 1 suits PC-SBL better than its authors' 0.5.
  - text: 6 layers cost less than 15 steps of PC-SBL
    methods: L-SBL, 6 layers
    beat: PC-SBL, 15 steps
    metric: time
  - text: The paper's network has a lower MSE than as many steps of tuned PC-SBL, on jointly sparse blocks
    methods: L-SBL, 6 layers
    beat: PC-SBL, 6 steps
    question: Do the learned layers beat as many steps of a better classical rule?
  - text: The shared network has a lower MSE than 8 steps of tuned PC-SBL, on jointly sparse blocks
    methods: L-SBL shared
    beat: PC-SBL, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
