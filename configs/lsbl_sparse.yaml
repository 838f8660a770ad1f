# yaml-language-server: $schema=schema.json
task: recovery
title: Sparse vectors, 30 x 50
source: L-SBL Figs. 4-5
trials: 2000
sweep:
  nonzeros: {start: 1, stop: 15}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: 0}
  - {name: omp, label: OMP, noise: 0}
  - {name: cosamp, label: CoSaMP}
  - {name: bp, label: BP}
  - {name: lista, label: LISTA}
plot: {metric: [mse, failure]}
claims:
  - text: From K = 10 up, L-SBL and SBL have a lower relative MSE than OMP, CoSaMP, BP and LISTA
    methods: [L-SBL, "SBL, 100 steps"]
    beat: [OMP, CoSaMP, BP, LISTA]
    metric: mse
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: From K = 10 up, L-SBL and SBL have a lower failure rate than OMP, CoSaMP, BP and LISTA
    methods: [L-SBL, "SBL, 100 steps"]
    beat: [OMP, CoSaMP, BP, LISTA]
    metric: failure
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: From K = 10 up, 8 layers have a lower relative MSE than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: mse
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: From K = 10 up, 8 layers have a lower failure rate than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: failure
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: At K = 13 and 15 the shared network has at most half the relative MSE of L-SBL and of 100 EM steps
    methods: L-SBL shared
    beat: [L-SBL, "SBL, 100 steps"]
    metric: mse
    where: {nonzeros: [13, 15]}
    margin: -0.5
  - text: At K = 13 and 15 the shared network has at most half the failure rate of L-SBL and of 100 EM steps
    methods: L-SBL shared
    beat: [L-SBL, "SBL, 100 steps"]
    metric: failure
    where: {nonzeros: [13, 15]}
    margin: -0.5
  - text: Eight learned layers of the paper's network have a lower MSE than 8 fixed-point steps on sparse vectors
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL
    beat: Fixed point, 8 steps
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on sparse vectors
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
