# yaml-language-server: $schema=schema.json
title: A circle of 9 sensors, two sources in azimuth and elevation
trials: 500
scenario:
  array: circle
  sensors: 9
  angles_deg: [35, 110]
  elevations_deg: [28, 52]
  angle_jitter_deg: 3
  snapshots: 20
sweep:
  snr_db: {start: -10, stop: 30, step: 10}
methods:
  - sbl-gridless
  - {name: sbl, refine: ml, label: "sbl, refined"}
  - {name: music, refine: ml, label: "music, refined"}
  - nomp
  - {name: music, label: "music, on the grid"}
  - beamformer
claims:
  - text: On a circle, gridless SBL is within 5% of every other method from 0 dB up, or better.
    methods: sbl-gridless
    where: {snr_db: [0, 10, 20, 30]}
    margin: 0.05
