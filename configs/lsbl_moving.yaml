# yaml-language-server: $schema=schema.json
task: recovery
title: Moving and stationary supports, 15 x 30
source: L-SBL Figs. 15-16
trials: 2000
scenario: {rows: 15, columns: 30, pattern: moving}
sweep:
  nonzeros: {start: 1, stop: 10}
methods:
  - {name: l-sbl, label: L-SBL NW-1, noise: 0}
  - {name: l-sbl-nw2, label: L-SBL NW-2, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: m-sbl, label: "M-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, joint: false, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, joint", max_iter: 8, noise: 0}
plot:
  metric: [mse, failure]
  methods: [L-SBL NW-1, L-SBL NW-2, L-SBL shared, "SBL, 100 steps", "M-SBL, 100 steps"]
claims:
  - text: On moving supports NW-2 has a lower relative MSE than NW-1, SBL and M-SBL
    methods: L-SBL NW-2
    beat: [L-SBL NW-1, "SBL, 100 steps", "M-SBL, 100 steps"]
    metric: mse
    headline: true
  - text: On moving supports NW-2 has a lower failure rate than NW-1, SBL and M-SBL
    methods: L-SBL NW-2
    beat: [L-SBL NW-1, "SBL, 100 steps", "M-SBL, 100 steps"]
    metric: failure
  - text: With half the targets still, SBL on each vector has a lower relative MSE than M-SBL
    methods: SBL, 100 steps
    beat: M-SBL, 100 steps
    metric: mse
    why: The paper's share is unknown, and with fewer of them still the claim holds.
  - text: With half the targets still, SBL on each vector has a lower failure rate than M-SBL
    methods: SBL, 100 steps
    beat: M-SBL, 100 steps
    metric: failure
    why: The paper's share is unknown, and with fewer of them still the claim holds.
  - text: NW-2 costs more than NW-1
    methods: L-SBL NW-1
    beat: L-SBL NW-2
    metric: time
  - text: The paper's network has a lower MSE than as many steps of the fixed-point rule, on moving supports
    methods: L-SBL NW-2
    beat: ["Fixed point, 8 steps", "Fixed point, joint"]
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [5, 6, 7, 8, 9, 10]}
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule, on moving supports
    methods: L-SBL shared
    beat: ["Fixed point, 8 steps", "Fixed point, joint"]
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [5, 6, 7, 8, 9, 10]}
