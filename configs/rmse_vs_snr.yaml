# yaml-language-server: $schema=schema.json
title: RMSE against SNR
source: BSBL Fig. 4
trials: 5000
sweep:
  snr_db: {start: -10, stop: 30, step: 5}
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
claims:
  - text: With our read-out, the three BSBL methods have the lowest RMSE at low SNR (5 dB and below).
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {snr_db: [-10, -5, 0, 5]}
    why: Gross errors set the RMSE there, and keeping the peaks that fit best avoids some of them.
    headline: true
  - text: As published, with only BSBL refined, it beats the on-grid methods from 15 dB up.
    methods: bsbl
    beat: [l1-svd, l1-sracv, sbl]
    where: {snr_db: [15, 20, 25, 30]}
    why: No answer on the 1° grid can come within 0.277° RMS of the paper's angles.
    headline: true
    question: How much of BSBL's lead is left once every method gets the same refinement?
