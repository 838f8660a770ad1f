# yaml-language-server: $schema=schema.json
task: recovery
title: Moving and stationary targets, 15 x 30
source: L-SBL Fig. 14
trials: 200
scenario: {rows: 15, columns: 30, pattern: moving, nonzeros: 7}
methods:
  - {name: l-sbl, label: L-SBL NW-1, noise: 0}
  - {name: l-sbl-nw2, label: L-SBL NW-2, noise: 0}
  - {name: l-sbl-shared, label: L-SBL shared, noise: 0}
  - {name: sbl, label: "SBL, 100 steps", max_iter: 100, noise: 0}
  - {name: m-sbl, label: "M-SBL, 100 steps", max_iter: 100, noise: 0}
plot: {picture: signals}
