# yaml-language-server: $schema=schema.json
task: recovery
title: Learned weights for block-sparse vectors
source: L-SBL Fig. 18
trials: 200
scenario: {rows: 40, columns: 100, pattern: block, nonzeros: 27}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
plot: {picture: weights}
