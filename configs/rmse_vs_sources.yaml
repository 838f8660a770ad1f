# yaml-language-server: $schema=schema.json
title: RMSE against the number of sources, at random angles and 10 snapshots
source: BSBL Fig. 7
scenario: {snapshots: 10}
sweep:
  sources: [1, 2, 3, 4, 5, 6, 7]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
plot: {metric: [rmse, median]}
claims:
  - text: With 4 sources or more, the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {sources: [4, 5, 6, 7]}
