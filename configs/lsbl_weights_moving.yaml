# yaml-language-server: $schema=schema.json
task: recovery
title: Learned weights for moving and stationary supports
source: L-SBL Fig. 20
trials: 200
scenario: {rows: 15, columns: 30, pattern: moving, nonzeros: 7}
methods:
  - {name: l-sbl-nw2, label: L-SBL NW-2, noise: 0}
plot: {picture: weights}
