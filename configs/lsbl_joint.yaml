# yaml-language-server: $schema=schema.json
task: recovery
title: Three vectors with one support, 30 x 50
source: L-SBL Figs. 10-11
trials: 1500
scenario: {vectors: 3}
sweep:
  nonzeros: {start: 12, stop: 26, step: 2}
methods:
  - {name: l-sbl, label: "L-SBL, 11 layers", noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: m-sbl, label: "M-SBL, 11 steps", max_iter: 11, noise: 0}
  - {name: m-sbl, label: "M-SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 11 steps", max_iter: 11, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
plot:
  metric: [mse, failure]
  methods: ["L-SBL, 11 layers", L-SBL shared, "M-SBL, 11 steps", "M-SBL, 100 steps", "SBL, 100 steps"]
claims:
  - text: From K = 18 up, 11 layers have a lower relative MSE than 11 steps of M-SBL
    methods: L-SBL, 11 layers
    beat: M-SBL, 11 steps
    metric: mse
    where: {nonzeros: [18, 20, 22, 24, 26]}
  - text: From K = 18 up, 11 layers have a lower failure rate than 11 steps of M-SBL
    methods: L-SBL, 11 layers
    beat: M-SBL, 11 steps
    metric: failure
    where: {nonzeros: [18, 20, 22, 24, 26]}
  - text: From K = 18 up, 11 layers match the relative MSE of 100 steps of M-SBL, to 25% or better
    methods: L-SBL, 11 layers
    beat: M-SBL, 100 steps
    metric: mse
    where: {nonzeros: [18, 20, 22, 24, 26]}
    margin: 0.25
  - text: From K = 18 up, 11 layers match the failure rate of 100 steps of M-SBL, to 25% or better
    methods: L-SBL, 11 layers
    beat: M-SBL, 100 steps
    metric: failure
    where: {nonzeros: [18, 20, 22, 24, 26]}
    margin: 0.25
  - text: Read as SBL on each vector alone, 100 steps have a higher relative MSE than 11 layers
    methods: L-SBL, 11 layers
    beat: SBL, 100 steps
    metric: mse
    why: The paper writes "SBL" here, and probably means M-SBL.
  - text: Read as SBL on each vector alone, 100 steps have a higher failure rate than 11 layers
    methods: L-SBL, 11 layers
    beat: SBL, 100 steps
    metric: failure
    why: The paper writes "SBL" here, and probably means M-SBL.
  - text: Below K = 18, where failures are rare, 11 layers are as often within 0.1% as 100 steps of M-SBL
    methods: L-SBL, 11 layers
    beat: M-SBL, 100 steps
    metric: inexact
    where: {nonzeros: [12, 14, 16]}
    margin: 0.25
    why: >-
      A network stops near the answer, where an iteration that succeeds reaches it. The paper's definition of a
      failure is lost. Elsewhere we take it for a wrong support.
  - text: The paper's network has a lower MSE than as many steps of the fixed-point rule, on jointly sparse vectors
    methods: L-SBL, 11 layers
    beat: Fixed point, 11 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [18, 20, 22, 24, 26]}
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule, on jointly sparse vectors
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [18, 20, 22, 24, 26]}
