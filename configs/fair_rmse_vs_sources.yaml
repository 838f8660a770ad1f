# yaml-language-server: $schema=schema.json
title: Against the number of sources, 10 degrees apart within 60 of broadside, read out and refined alike
source: BSBL, beyond the paper
trials: 5000
scenario: {snapshots: 10, angle_range_deg: [-60, 60], min_separation_deg: 10}
sweep:
  sources: [1, 3, 4, 5, 6, 7]
methods:
  - {name: bsbl, refine: ml}
  # With 7 sources SBL's default stop comes too early, so it gets its authors' tolerance.
  - {name: sbl, refine: ml, spare_peaks: 2, tolerance: 1.0e-4}
  - {name: l1-svd, refine: ml, spare_peaks: 2}
  - {name: l1-sracv, refine: ml, spare_peaks: 2}
  - {name: music, refine: ml, spare_peaks: 2}
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With all refined alike, BSBL still makes fewer gross errors than the l1 methods with 6 or 7 sources.
    methods: bsbl
    beat: [l1-svd, l1-sracv]
    metric: outliers
    where: {sources: [6, 7]}
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: There, BSBL makes no more gross errors than SBL that is refined alike (within 25%).
    methods: bsbl
    beat: sbl
    metric: outliers
    where: {sources: [6, 7]}
    margin: 0.25
    question: How much of BSBL's lead is left once every method gets the same refinement?
