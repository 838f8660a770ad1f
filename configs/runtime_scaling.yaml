# yaml-language-server: $schema=schema.json
title: Time against the grid (M = 180 / step), sensors and snapshots, with a temporal correlation of 0.5
source: BSBL Table 2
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
  - {name: bsbl, label: "bsbl, beta = 0"}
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
  - {text: BSBL-GAMP is the fastest method., methods: bsbl-gamp}
  - {text: BSBL-APPR is faster than exact BSBL., methods: bsbl-appr, beat: bsbl}
  - text: BSBL-APPR is faster than the other baselines, IC-SPICE and RVM-DOA apart.
    methods: bsbl-appr
    beat: [sbl, l1-svd, l1-sracv, hsl, rv-on-sbl, on-sblrvm, sblmc]
