# yaml-language-server: $schema=schema.json
task: recovery
title: Block-sparse vectors, 40 x 100
source: L-SBL Figs. 6-7
trials: 2000
scenario: {rows: 40, columns: 100, pattern: block}
sweep:
  nonzeros: {start: 21, stop: 33, step: 3}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 15 steps", max_iter: 15, noise: 0}
  - {name: pc-sbl, label: "PC-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: eb-sbl, label: EB-SBL, noise: 0}
  - {name: eb-sbl, label: "EB-SBL from r = 0.9", correlation: 0.9, noise: 0}  # the start in its authors' program
  - {name: eb-sbl, label: "EB-SBL, window 8", window: 8, noise: 0}
  # The best classical rules that we found for so few steps.
  - {name: pc-sbl, label: "PC-SBL, 8 steps", a: 1.5, max_iter: 8, noise: 0}
  - {name: eb-sbl, label: "EB-SBL, 8 steps", window: 8, max_iter: 8, noise: 0}
plot:
  metric: [mse, failure]
  methods: [L-SBL, L-SBL shared, "PC-SBL, 15 steps", "PC-SBL, 100 steps", EB-SBL, "EB-SBL, window 8"]
claims:
  - text: 8 layers have a lower relative MSE than EB-SBL, and than PC-SBL with 15 or 100 steps
    methods: L-SBL
    beat: [EB-SBL, EB-SBL from r = 0.9, "PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: mse
    headline: true
  - text: 8 layers have a lower failure rate than EB-SBL, and than PC-SBL with 15 or 100 steps
    methods: L-SBL
    beat: [EB-SBL, EB-SBL from r = 0.9, "PC-SBL, 15 steps", "PC-SBL, 100 steps"]
    metric: failure
  - text: They also have a lower relative MSE than EB-SBL with windows of 8
    methods: L-SBL
    beat: EB-SBL, window 8
    metric: mse
    why: The paper gives no settings. Windows of 8 suit these blocks better than the authors' 4.
  - text: They also have a lower failure rate than EB-SBL with windows of 8
    methods: L-SBL
    beat: EB-SBL, window 8
    metric: failure
    why: The paper gives no settings. Windows of 8 suit these blocks better than the authors' 4.
  - text: Counting an error above 0.1% as a failure, 8 layers still fail less often than 100 steps of PC-SBL
    methods: L-SBL
    beat: PC-SBL, 100 steps
    metric: inexact
    why: >-
      A network stops near the answer, where an iteration that succeeds reaches it. The paper's definition of a
      failure is lost. Elsewhere we take it for a wrong support.
  - text: 8 layers cost less than 15 steps of PC-SBL
    methods: L-SBL
    beat: PC-SBL, 15 steps
    metric: time
  - text: The paper's network has a lower MSE than as many steps of tuned PC-SBL or EB-SBL, on blocks
    methods: L-SBL
    beat: ["PC-SBL, 8 steps", "EB-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
  - text: The shared network has a lower MSE than 8 steps of tuned PC-SBL or EB-SBL, on blocks
    methods: L-SBL shared
    beat: ["PC-SBL, 8 steps", "EB-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
