# yaml-language-server: $schema=schema.json
title: Against SNR, with jittered angles and every on-grid method read out and refined alike
source: BSBL, beyond the paper
trials: 5000
scenario: {angle_jitter_deg: 2}
sweep:
  snr_db: [-10, -5, 0, 5, 10, 20, 30]
methods:
  - {name: bsbl, refine: ml}
  - {name: sbl, refine: ml, spare_peaks: 2}
  - {name: l1-svd, refine: ml, spare_peaks: 2}
  - {name: l1-sracv, refine: ml, spare_peaks: 2}
  - {name: music, refine: ml, spare_peaks: 2}
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With all refined alike, BSBL still beats the same methods at 20 and 30 dB.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {snr_db: [20, 30]}
    why: Methods that find the same peaks are refined to the same answer.
    headline: true
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: With all read out and refined alike, BSBL still beats them at 5 dB and below.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {snr_db: [-10, -5, 0, 5]}
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: Gridless SBL is within 5% of every other method at 5 dB and below, or better.
    methods: sbl-gridless
    where: {snr_db: [-10, -5, 0, 5]}
    margin: 0.05
