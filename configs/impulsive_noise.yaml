# yaml-language-server: $schema=schema.json
title: Impulsive noise, from Cauchy (α = 1) to Gaussian (α = 2)
trials: 1000
scenario:
  angles_deg: [-10, 15]
  angle_jitter_deg: 1
  snapshots: 100
  snr_db: 5
  noise: stable
sweep:
  noise_shape: [1, 1.25, 1.5, 1.75, 2]
methods:
  - root-music
  - sbl-gridless
  - {name: "spatial_signs.py:on_signs", label: root-music on signs, method: root-music}
  - {name: "spatial_signs.py:on_signs", label: sbl-gridless on signs, method: sbl-gridless}
plot: {metric: [rmse, median], x_label: "Characteristic exponent, α"}
claims:
  - text: Under impulsive noise, scaling each snapshot to unit length beats using the snapshots as they are.
    methods: [root-music on signs, sbl-gridless on signs]
    beat: [root-music, sbl-gridless]
    where: {noise_shape: [1, 1.25, 1.5]}
  - text: Under Gaussian noise, that scaling costs less than a quarter more error.
    methods: root-music on signs
    beat: root-music
    where: {noise_shape: 2}
    margin: 0.25
