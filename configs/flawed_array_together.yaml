# yaml-language-server: $schema=schema.json
title: Counting two sources with errors of gain and phase, and uneven, correlated noise
trials: 150
scenario:
  angles_deg: [-20, 31]
  angle_jitter_deg: 5
  snr_db: 15
  gain_error_db: 0.4
  phase_error_deg: 3
  noise_spread_db: 4
  noise_correlation: 0.5
sweep:
  snapshots: [100, 1000, 10000]
  sensors: [4, 8, 16]
methods:
  - {name: sbl-robust, count: evidence}
plot: {metric: [count, coverage], curves: sensors, log_x: true}
