# yaml-language-server: $schema=schema.json
task: recovery
title: Learned weights for three vectors with one support
source: L-SBL Fig. 19
trials: 200
scenario: {vectors: 3, nonzeros: 20}
methods:
  - {name: l-sbl, label: L-SBL, noise: 0}
plot: {picture: weights}
