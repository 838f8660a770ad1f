# yaml-language-server: $schema=schema.json
title: RMSE against the grid step
source: BSBL Fig. 6
sweep:
  grid_step_deg: [0.5, 1, 2, 3, 4, 6, 8, 10]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
claims:
  - text: On coarse grids (4 degrees and up), the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {grid_step_deg: [4, 6, 8, 10]}
  - text: As published, with only BSBL refined, it beats the on-grid methods on those grids.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {grid_step_deg: [4, 6, 8, 10]}
    question: How much of BSBL's lead is left once every method gets the same refinement?
