# yaml-language-server: $schema=schema.json
task: wideband
title: Focusing, against bin-by-bin methods, for two sources half a beam apart
trials: 500
scenario:
  waveform: gaussian
  frame_length: 256
  angles_deg: [6, 15]
  angle_jitter_deg: 1
  snapshots: 10
  grid_step_deg: 0.5
sweep:
  snr_db: {start: -5, stop: 20, step: 5}
methods: [cssm, tops, norm-music, srp-phat, {name: ml, kind: conditional}]
plot: {metric: [rmse, resolution]}
claims:
  - text: At 0 and 5 dB, focusing resolves the pair more often than MUSIC in each bin, or TOPS.
    methods: cssm
    beat: [norm-music, tops]
    metric: resolution
    where: {snr_db: [0, 5]}
