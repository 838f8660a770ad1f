# yaml-language-server: $schema=schema.json
title: Off-grid Bayesian methods against the number of snapshots
source: BSBL Fig. 12
trials: 5000
sweep:
  snapshots: [1, 2, 4, 6, 10, 20]
methods: [bsbl, rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
plot: {log_x: true}
# With 1 or 2 snapshots a few faded sources set every method's RMSE, so the claims start at 4.
claims:
  - text: From 4 snapshots up, BSBL and HSL, with their hierarchical priors, beat the other four.
    methods: [bsbl, hsl]
    where: {snapshots: [4, 6, 10, 20]}
    why: At 20 dB the off-grid step sets the error, and the prior only has to find the right peaks.
  - text: There, SBLMC beats the three methods with only a Gaussian prior.
    methods: sblmc
    beat: [rvm-doa, rv-on-sbl, on-sblrvm]
    where: {snapshots: [4, 6, 10, 20]}
    why: SBLMC also learns a mutual coupling, which these data do not have.
  - text: There, BSBL is slightly better than HSL.
    methods: bsbl
    beat: hsl
    where: {snapshots: [4, 6, 10, 20]}
