# yaml-language-server: $schema=schema.json
title: RMSE against the number of sensors, at 20 snapshots
source: BSBL Fig. 5
trials: 5000
scenario: {snapshots: 20}
sweep:
  sensors: [4, 6, 8, 12, 16]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
claims:
  - text: From 6 sensors up, the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {sensors: [6, 8, 12, 16]}
    why: Every method that leaves the grid can come near the Cramér-Rao bound, which none can pass.
  - text: With 4 sensors, IC-SPICE beats them.
    methods: ic-spice
    beat: [bsbl, bsbl-appr, bsbl-gamp]
    where: {sensors: 4}
