# yaml-language-server: $schema=schema.json
title: RMSE against the number of snapshots
source: BSBL Fig. 3
sweep:
  snapshots: [1, 2, 4, 6, 10, 15, 20]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
plot: {log_x: true}
claims:
  - text: The three BSBL methods have the lowest RMSE at few snapshots.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
