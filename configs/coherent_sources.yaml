# yaml-language-server: $schema=schema.json
title: Three coherent sources on a line of 10 sensors
trials: 1000
scenario:
  sensors: 10
  angles_deg: [-27, 4, 19]
  angle_jitter_deg: 2
  source_correlation: 1
  snapshots: 50
sweep:
  snr_db: {start: -10, stop: 30, step: 10}
methods:
  - root-music
  - {name: root-music, transform: [forward-backward, smoothing], label: "root-music, smoothed"}
  - wsf
  - ml
  - {name: ml, kind: conditional, label: "ml, conditional"}
  - {name: sbl, refine: ml, label: "sbl, refined"}
  - sbl-gridless
claims:
  - text: Forward-backward smoothing lets root-MUSIC find coherent sources.
    methods: root-music, smoothed
    beat: root-music
    where: {snr_db: [0, 10, 20, 30]}
  - text: Weighted subspace fitting, which keeps the whole aperture, beats smoothed root-MUSIC.
    methods: wsf
    beat: root-music, smoothed
    where: {snr_db: [0, 10, 20, 30]}
  - text: Gridless SBL, though it takes the sources as uncorrelated, is within 10% of maximum likelihood.
    methods: sbl-gridless
    beat: ml
    where: {snr_db: [0, 10, 20, 30]}
    margin: 0.1
