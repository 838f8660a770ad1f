# yaml-language-server: $schema=schema.json
task: recovery
title: Sparse vectors, 30 x 50
source: L-SBL Figs. 4-5
trials: 3000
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
  - {name: omp, label: OMP told K, nonzeros: known, noise: 0}
plot:
  metric: [mse, failure]
  methods: [L-SBL, L-SBL shared, "SBL, 100 steps", OMP, CoSaMP, BP, LISTA]
claims:
  - text: Over all K, L-SBL and SBL have a lower relative MSE than OMP, CoSaMP, BP and LISTA
    methods: [L-SBL, "SBL, 100 steps"]
    beat: [OMP, OMP told K, CoSaMP, BP, LISTA]
    metric: mse
  - text: Over all K, L-SBL and SBL have a lower failure rate than OMP, CoSaMP, BP and LISTA
    methods: [L-SBL, "SBL, 100 steps"]
    beat: [OMP, OMP told K, CoSaMP, BP, LISTA]
    metric: failure
  - text: On the hardest problems (K = 13 to 15), 8 layers have a lower relative MSE than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: mse
    where: {nonzeros: [13, 14, 15]}
    headline: true
  - text: On the hardest problems (K = 13 to 15), 8 layers have a lower failure rate than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: failure
    where: {nonzeros: [13, 14, 15]}
  - text: On easier ones (K = 8 to 12) their failure rate is also lower, by 10% or more
    methods: L-SBL
    beat: SBL, 100 steps
    metric: failure
    where: {nonzeros: [8, 9, 10, 11, 12]}
    margin: -0.1
    why: The lead appears only where EM fails often. Below K = 8 both hardly ever fail.
  - text: Counting an error above 0.1% as a failure, 8 layers still fail less often than 100 EM steps
    methods: L-SBL
    beat: SBL, 100 steps
    metric: inexact
    where: {nonzeros: [8, 9, 10, 11, 12, 13, 14, 15]}
    why: >-
      A network stops near the answer, where an iteration that succeeds reaches it. The paper's definition of a
      failure is lost. Elsewhere we take it for a wrong support.
  - text: At K = 13 to 15 the shared network has at most half the relative MSE of L-SBL and of 100 EM steps
    methods: L-SBL shared
    beat: [L-SBL, "SBL, 100 steps"]
    metric: mse
    where: {nonzeros: [13, 14, 15]}
    margin: -0.5
  - text: At K = 13 to 15 the shared network has at most half the failure rate of L-SBL and of 100 EM steps
    methods: L-SBL shared
    beat: [L-SBL, "SBL, 100 steps"]
    metric: failure
    where: {nonzeros: [13, 14, 15]}
    margin: -0.5
  - text: The paper's network has a lower MSE than as many steps of the fixed-point rule, on sparse vectors
    methods: L-SBL
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule, on sparse vectors
    methods: L-SBL shared
    beat: Fixed point, 8 steps
    question: Do the learned layers beat as many steps of a better classical rule?
    where: {nonzeros: [10, 11, 12, 13, 14, 15]}
