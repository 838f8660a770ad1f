# yaml-language-server: $schema=schema.json
title: Two sources near a line of 12 sensors, in angle and range
trials: 300
scenario:
  sensors: 12
  angles_deg: [-25, 15]
  ranges: [10, 18]
  angle_jitter_deg: 2
  snapshots: 30
  grid_step_deg: 2
sweep:
  snr_db: {start: 0, stop: 30, step: 10}
methods:
  - sbl-gridless
  - {name: music, refine: ml, label: "music, refined"}
  - nomp
  - {name: music, label: "music, on the grid"}
plot: {metric: [rmse, range]}
claims:
  - text: From 10 dB up, gridless SBL finds the angles better than MUSIC on the grid.
    methods: sbl-gridless
    beat: music, on the grid
    where: {snr_db: [10, 20, 30]}
