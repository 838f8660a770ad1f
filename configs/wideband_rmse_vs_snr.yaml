# yaml-language-server: $schema=schema.json
task: wideband
title: Wideband RMSE against SNR, on data that obey eq. (57) and on chirps
source: BSBL Fig. 10
trials: 1000
scenario: {frame_length: 256}
sweep:
  snr_db: [-10, 0, 10, 20]
  waveform: [shared, chirp]
methods:
  - {name: bsbl, label: "bsbl, Algorithm 4", amplitudes: shared}
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - {name: bsbl, label: "bsbl, free amplitudes (ours)"}
plot: {bound: none}
claims:
  - text: On data that obey eq. (57), Algorithm 4 beats its five rivals over the range of SNR.
    methods: "bsbl, Algorithm 4"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: shared}
    why: Algorithm 4 assumes that a source has the same amplitude in every bin (eq. 57), and these data are made so.
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On chirps, Algorithm 4 beats its five rivals over the range of SNR.
    methods: "bsbl, Algorithm 4"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: chirp}
    why: A chirp has another amplitude in each bin, which breaks eq. (57). The paper says that it used chirps.
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On chirps, our BSBL with each bin's own amplitudes beats the five rivals over the range of SNR.
    methods: "bsbl, free amplitudes (ours)"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: chirp}
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On data that obey eq. (57), Algorithm 4's RMSE falls as the SNR rises.
    methods: "bsbl, Algorithm 4"
    beat: "bsbl, Algorithm 4"
    where: {snr_db: 20, waveform: shared}
    beat_where: {snr_db: 0, waveform: shared}
