# yaml-language-server: $schema=schema.json
title: RMSE against the number of snapshots
source: BSBL Fig. 3
trials: 5000
sweep:
  snapshots: [1, 2, 4, 6, 10, 20]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
plot: {log_x: true}
claims:
  - text: From 4 snapshots up, the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {snapshots: [4, 6, 10, 20]}
    why: Every method that leaves the grid can come near the Cramér-Rao bound, which none can pass.
  - text: With 1 or 2 snapshots, the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {snapshots: [1, 2]}
    why: With so few snapshots a source often fades, and those gross errors set the RMSE.
