# yaml-language-server: $schema=schema.json
title: Against the grid step, with jittered angles and every on-grid method refined alike
scenario: {angle_jitter_deg: 5}
sweep:
  grid_step_deg: [0.5, 1, 2, 3, 4, 6, 8, 10]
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
claims:
  - text: With all refined alike, BSBL keeps a lead of 5% over the same methods on coarse grids.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {grid_step_deg: [4, 6, 8, 10]}
    margin: -0.05
    question: How much of BSBL's lead is left once every method gets the same refinement?
