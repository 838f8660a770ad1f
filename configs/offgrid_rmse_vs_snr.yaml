# yaml-language-server: $schema=schema.json
title: Off-grid Bayesian methods against SNR
source: BSBL Fig. 13
sweep:
  snr_db: {start: -10, stop: 30, step: 5}
methods: [bsbl, rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
claims:
  - text: From 10 dB up, BSBL is the best of the off-grid Bayesian methods.
    methods: bsbl
    where: {snr_db: [10, 15, 20, 25, 30]}
  - text: At low SNR it has no clear lead (each of the others is within 25% of it).
    methods: [rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
    beat: bsbl
    where: {snr_db: [-10, -5, 0]}
    margin: 0.25
