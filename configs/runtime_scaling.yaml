# yaml-language-server: $schema=schema.json
title: The time of a whole estimate, against the grid (M = 180 / step), sensors and snapshots
source: BSBL Table 2
# Times vary little from trial to trial.
trials: 200
scenario: {correlation: 0.5, angle_jitter_deg: 2}
sweep_mode: separate
sweep:
  grid_step_deg: [0.25, 0.5, 1, 2]
  sensors: [4, 8, 16, 32]
  snapshots: [2, 4, 8, 16, 32]
methods:
  - {name: bsbl, correlation: 0.5}
  - {name: bsbl-appr, correlation: 0.5}
  - {name: bsbl-gamp, correlation: 0.5}
  - sbl
  - l1-svd
  - l1-sracv
  - ic-spice
  - hsl
  - rvm-doa
  - rv-on-sbl
  - on-sblrvm
  - sblmc
plot: {metric: time, log_x: true}
claims:
  - text: With every method in its fastest form, BSBL-GAMP is the fastest to an answer.
    methods: bsbl-gamp
    why: This tests our programs, not the table. Exact BSBL needs no Kronecker product, and takes fewer steps.
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: In those forms, BSBL-APPR is faster than exact BSBL.
    methods: bsbl-appr
    beat: bsbl
    why: It inverts one N x N covariance a step, where BSBL inverts L.
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: In those forms, BSBL-APPR is faster than the other baselines, IC-SPICE and RVM-DOA apart.
    methods: bsbl-appr
    beat: [sbl, l1-svd, l1-sracv, hsl, rv-on-sbl, on-sblrvm, sblmc]
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
