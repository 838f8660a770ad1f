# yaml-language-server: $schema=schema.json
title: Against the number of sources, 10 degrees apart within 60 of broadside, refined alike
scenario: {snapshots: 10, angle_range_deg: [-60, 60], min_separation_deg: 10}
sweep:
  sources: [1, 2, 3, 4, 5, 6, 7]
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
  - text: With all refined alike, BSBL keeps a lead of 5% over the on-grid methods with 4 sources or more.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {sources: [4, 5, 6, 7]}
    margin: -0.05
    question: How much of BSBL's lead is left once every method gets the same refinement?
  - text: Gridless SBL beats BSBL with 4 sources or more.
    methods: sbl-gridless
    beat: bsbl
    where: {sources: [4, 5, 6, 7]}
