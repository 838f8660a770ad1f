# yaml-language-server: $schema=schema.json
title: Eight sources on a nested line of six sensors
trials: 300
scenario:
  array: nested
  sensors: 6
  angles_deg: [-58, -41, -24, -8, 7, 23, 39, 57]
  angle_jitter_deg: 2
  snr_db: 5
sweep:
  snapshots: [30, 100, 300, 1000, 3000]
methods:
  - sbl-gridless
  - sbl
  - spice
  - coarray-music
  - {name: root-music, transform: coarray, label: "root-music, co-array"}
plot: {metric: [rmse, outliers], log_x: true}
claims:
  - text: With more sources than sensors, gridless SBL beats MUSIC on the co-array, on a grid or off it.
    methods: sbl-gridless
    beat: [coarray-music, "root-music, co-array"]
    where: {snapshots: [100, 300, 1000, 3000]}
