# yaml-language-server: $schema=schema.json
task: recovery
title: Learned weights for sparse vectors
source: L-SBL Fig. 17
trials: 200
scenario: {rows: 30, columns: 50}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
plot: {picture: weights}
