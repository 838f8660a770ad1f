# yaml-language-server: $schema=schema.json
title: Against the grid step, with jittered angles and every on-grid method read out and refined alike
source: BSBL, beyond the paper
trials: 5000
scenario: {angle_jitter_deg: 5}
sweep:
  grid_step_deg: [1, 2, 4, 6, 8, 10]
methods:
  - {name: bsbl, refine: ml}
  - {name: bsbl, label: "bsbl, residual noise", refine: ml, noise: residual}
  - {name: sbl, refine: ml, spare_peaks: 2}
  - {name: l1-svd, refine: ml, spare_peaks: 2}
  - {name: l1-sracv, refine: ml, spare_peaks: 2}
  - {name: music, refine: ml, spare_peaks: 2}
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With all refined alike, BSBL still makes fewer gross errors than the same methods on grids of 8° and 10°.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    metric: outliers
    where: {grid_step_deg: [8, 10]}
    why: >-
      The paper's noise estimate sinks towards zero, so on a coarse grid BSBL spends peaks on what the grid cannot
      explain.
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: Taking the noise from the residual, as SBL does, makes BSBL's gross errors rarer there.
    methods: "bsbl, residual noise"
    beat: bsbl
    metric: outliers
    where: {grid_step_deg: [8, 10]}
    question: How much of BSBL's lead is left once every method gets the same refinement?
