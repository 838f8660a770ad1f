# yaml-language-server: $schema=schema.json
title: RMSE against the grid step
source: BSBL Fig. 6
trials: 5000
sweep:
  grid_step_deg: [0.5, 1, 2, 4, 6, 8, 10]
methods:
  - bsbl
  - bsbl-appr
  - bsbl-gamp
  - {name: bsbl, label: "bsbl, refined repeatedly", refine: ml}
  - l1-svd
  - l1-sracv
  - ic-spice
  - sbl
  - ss-anm
  - struccovmle
claims:
  - text: With the one off-grid step of Algorithm 1, BSBL has the lowest RMSE on grids of 4° and coarser.
    methods: bsbl
    beat: [l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
    where: {grid_step_deg: [4, 6, 8, 10]}
    why: One linear step cannot cross several degrees exactly, while SS-ANM and StrucCovMLE use no grid.
    question: Does BSBL lead on coarse grids? That depends on how its refinement is read
  - text: Refined repeatedly, as the text of Simulation 5 has it, BSBL has the lowest RMSE on those grids.
    methods: "bsbl, refined repeatedly"
    beat: [l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
    where: {grid_step_deg: [4, 6, 8, 10]}
    why: Repeating the step reaches the nearest least-squares fit, whatever the grid.
    question: Does BSBL lead on coarse grids? That depends on how its refinement is read
  - text: On fine grids IC-SPICE is as accurate as BSBL (within 10%).
    methods: ic-spice
    beat: bsbl
    where: {grid_step_deg: [0.5, 1]}
    margin: 0.1
  - text: As published, with only BSBL refined, it beats the on-grid methods on grids of 4° and coarser.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {grid_step_deg: [4, 6, 8, 10]}
    question: How much of BSBL's lead is left once every method gets the same refinement?
