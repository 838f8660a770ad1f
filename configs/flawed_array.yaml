# yaml-language-server: $schema=schema.json
title: Counting two sources with one flaw in the array
trials: 150
scenario:
  angles_deg: [-20, 31]
  angle_jitter_deg: 5
  snapshots: 1000
  snr_db: 15
sweep_mode: separate
sweep:
  gain_error_db: [0, 0.1, 0.4, 0.9]
  phase_error_deg: [0.6, 3, 6]
  noise_spread_db: [2, 4]
  noise_correlation: [0.25, 0.5]
  dead_sensors: [1, 2]
  source_correlation: [0.9, 1]
methods:
  - {name: sbl-robust, count: evidence}
  - {name: sbl-gridless, count: evidence}
plot: {metric: [count, coverage]}
claims:
  - text: With gain errors of 5 to 10%, learning them counts right more often than assuming a flawless array.
    methods: sbl-robust
    where: {gain_error_db: [0.4, 0.9]}
