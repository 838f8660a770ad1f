# yaml-language-server: $schema=schema.json
task: recovery
title: Recovery with nothing told, 8 non-zeros from 40 x 100
trials: 300
scenario: {rows: 40, columns: 100, nonzeros: 8, amplitudes: gaussian}
sweep:
  snr_db: {start: 5, stop: 40, step: 5}
methods:  # The last two are told the truth, for comparison.
  - sbl-blind
  - sbl
  - lasso
  - omp
  - {name: sbl, label: "sbl, told", noise: known}
  - oracle-mmse
plot: {names: {"sbl, told": SBL}}
