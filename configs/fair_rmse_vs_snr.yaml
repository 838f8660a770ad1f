# yaml-language-server: $schema=schema.json
title: Against SNR, with jittered angles and every on-grid method refined alike
scenario: {angle_jitter_deg: 2}
sweep:
  snr_db: {start: -10, stop: 30, step: 5}
methods:
  - {name: bsbl, refine: ml}
  - {name: sbl, refine: ml}
  - {name: l1-svd, refine: ml}
  - {name: l1-sracv, refine: ml}
  - {name: spice, refine: ml}
  - {name: iaa, refine: ml}
  - {name: music, refine: ml}
  - ic-spice
  - ss-anm
  - struccovmle
  - nomp
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With all refined alike, BSBL keeps a lead of 5% over the same methods from 15 dB up.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {snr_db: [15, 20, 25, 30]}
    margin: -0.05
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: Gridless SBL is within 5% of every other method, or better.
    methods: sbl-gridless
    margin: 0.05
