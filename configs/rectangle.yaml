# yaml-language-server: $schema=schema.json
title: A 4 x 4 rectangle, three sources in azimuth and elevation
trials: 500
scenario:
  array: rectangle
  shape: [4, 4]
  angles_deg: [20, 75, 230]
  elevations_deg: [35, 50, 65]
  angle_jitter_deg: 3
  snr_db: 10
sweep:
  snapshots: [1, 3, 10, 30, 100]
methods:
  - sbl-gridless
  - {name: sbl, refine: ml, label: "sbl, refined"}
  - {name: music, refine: ml, label: "music, refined"}
  - {name: music, refine: ml, transform: forward-backward, label: "music, forward-backward"}
  - nomp
  - beamformer
plot: {log_x: true}
claims:
  - text: With 3 snapshots on a rectangle, gridless SBL beats refined MUSIC.
    methods: sbl-gridless
    beat: music, refined
    where: {snapshots: 3}
