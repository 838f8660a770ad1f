# yaml-language-server: $schema=schema.json
task: recovery
title: Where recovery without noise stops being exact, for 50 unknowns
trials: 50
scenario: {amplitudes: gaussian, matrix: fresh}
sweep:
  rows: {start: 10, stop: 45, step: 5}
  nonzeros: {start: 3, stop: 36, step: 3}
methods:
  - sbl-blind
  - {name: sbl, noise: 0, tolerance: 1.0e-7, max_iter: 500}
  - bp
  - {name: omp, noise: 0}
plot: {picture: heatmap, metric: inexact}
