# yaml-language-server: $schema=schema.json
task: wideband
title: RMSE against SNR, for three chirps
source: BSBL Fig. 10
sweep:
  snr_db: {start: -10, stop: 20, step: 5}
methods:
  - bsbl
  - {name: bsbl, label: "bsbl, shared amplitudes (paper)", amplitudes: shared}
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - sbl
  - norm-music
  - srp-phat
  - {name: sbl, label: sbl refined, refine: taylor}
claims:
  - text: Wideband BSBL has a lower RMSE than its five rivals over the range of SNR.
    methods: "bsbl, shared amplitudes (paper)"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
  - text: Its RMSE falls as the SNR rises.
    methods: "bsbl, shared amplitudes (paper)"
    beat: "bsbl, shared amplitudes (paper)"
    where: {snr_db: 20}
    beat_where: {snr_db: 0}
  - text: BSBL with each bin's own amplitudes, which is not the paper's Algorithm 4, beats the five rivals.
    methods: bsbl
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
