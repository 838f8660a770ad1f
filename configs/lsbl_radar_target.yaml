# yaml-language-server: $schema=schema.json
task: recovery
title: An extended target seen by a MIMO radar at 30 dB
source: L-SBL Fig. 21
trials: 200
scenario: {pattern: radar, snr_db: 30}
methods:
  - {name: l-sbl, label: L-SBL, noise: known}
  - {name: l-sbl-shared, label: L-SBL shared, noise: known}
  - {name: pc-sbl, label: "PC-SBL, 100 steps", max_iter: 100, noise: known}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: known}
  - {name: least-squares, label: Least squares}
plot: {picture: signals}
claims:
  - text: At 30 dB L-SBL finds the target's bins, and misses them less often than least squares does
    methods: L-SBL
    beat: Least squares
    metric: failure
