# yaml-language-server: $schema=schema.json
title: Off-grid Bayesian methods against SNR
source: BSBL Fig. 13
trials: 5000
sweep:
  snr_db: [-10, 0, 10, 15, 20, 30]
methods:
  - bsbl
  - rvm-doa
  - rv-on-sbl
  - on-sblrvm
  - sblmc
  - hsl
  - {name: bsbl, label: "bsbl, highest peaks", spare_peaks: 0}
claims:
  - text: From 15 dB up, BSBL is the best of the off-grid Bayesian methods.
    methods: bsbl
    beat: [rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
    where: {snr_db: [15, 20, 30]}
    why: Every method that leaves the grid can come near the Cramér-Rao bound, which none can pass.
  - text: At low SNR it has no clear lead (each of the others is within 25% of it).
    methods: [rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
    beat: "bsbl, highest peaks"
    where: {snr_db: [-10, 0]}
    margin: 0.25
    why: Here every method is read at its highest peaks, as in the paper.
