# yaml-language-server: $schema=schema.json
task: wideband
title: Wideband RMSE against snapshots, on data that obey eq. (57) and on chirps
source: BSBL Fig. 9
trials: 1000
scenario: {frame_length: 256}
sweep:
  snapshots: [1, 2, 4, 16]
  waveform: [shared, chirp]
methods:
  - {name: bsbl, label: "bsbl, Algorithm 4", amplitudes: shared}
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - {name: bsbl, label: "bsbl, free amplitudes (ours)"}
  - {name: sbl, label: "sbl, refined", refine: taylor, spare_peaks: 2}
plot: {log_x: true, bound: none}
claims:
  - text: On data that obey eq. (57), Algorithm 4 beats its five rivals over the range of snapshots.
    methods: "bsbl, Algorithm 4"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: shared}
    why: Algorithm 4 assumes that a source has the same amplitude in every bin (eq. 57), and these data are made so.
    headline: true
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On chirps, Algorithm 4 beats its five rivals over the range of snapshots.
    methods: "bsbl, Algorithm 4"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: chirp}
    why: A chirp has another amplitude in each bin, which breaks eq. (57). The paper says that it used chirps.
    headline: true
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On chirps, our BSBL with each bin's own amplitudes beats the five rivals over the range of snapshots.
    methods: "bsbl, free amplitudes (ours)"
    beat: [jlza-doa, w-spsf, w-sbl, gs-wspsf, anm]
    where: {waveform: chirp}
    question: Does Algorithm 4 beat its five rivals? That depends on the data
  - text: On chirps, that BSBL beats multi-frequency SBL that gets the same refinement.
    methods: "bsbl, free amplitudes (ours)"
    beat: "sbl, refined"
    where: {waveform: chirp}
    question: How much of BSBL's lead is left once every method gets the same refinement?
