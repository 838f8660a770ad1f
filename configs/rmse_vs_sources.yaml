# yaml-language-server: $schema=schema.json
title: RMSE against the number of sources, at random angles and 10 snapshots
source: BSBL Fig. 7
trials: 5000
scenario: {snapshots: 10}
sweep:
  sources: [1, 2, 3, 4, 5, 6, 7]
methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
# This array cannot tell +90 degrees from -90, so `wrapped` does not count them as 180 apart.
plot: {metric: [wrapped, median]}
claims:
  - text: With 4 sources or more, the three BSBL methods have the lowest RMSE.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    where: {sources: [4, 5, 6, 7]}
    why: >-
      Errors are measured with +90° and -90° joined, since the array cannot tell them apart. Random angles often
      nearly coincide, and the RMSE then depends on where a method puts the source that it could not resolve.
