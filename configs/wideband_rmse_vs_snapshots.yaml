# yaml-language-server: $schema=schema.json
task: wideband
title: RMSE against snapshots, for three chirps
source: BSBL Fig. 9
sweep:
  snapshots: [1, 2, 4, 8, 16]
methods:
  - bsbl
  - {name: bsbl, label: "bsbl, shared amplitudes (paper)", amplitudes: shared}
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - sbl
  - norm-music
  - srp-phat
  - {name: sbl, label: sbl refined, refine: taylor}
plot: {log_x: true}
claims:
  - text: Wideband BSBL has the lowest RMSE at every number of snapshots.
    methods: "bsbl, shared amplitudes (paper)"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
  - text: The same, for BSBL with each bin's own amplitudes, which is not the paper's Algorithm 4.
    methods: bsbl
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
  - text: With each bin's own amplitudes, BSBL beats multi-frequency SBL that gets the same refinement.
    methods: bsbl
    beat: sbl refined
    question: How much of BSBL's lead is left once every method gets the same refinement?
