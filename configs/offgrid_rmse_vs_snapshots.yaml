# yaml-language-server: $schema=schema.json
title: Off-grid Bayesian methods against the number of snapshots
source: BSBL Fig. 12
sweep:
  snapshots: [1, 2, 4, 6, 10, 15, 20]
methods: [bsbl, rvm-doa, rv-on-sbl, on-sblrvm, sblmc, hsl]
plot: {log_x: true}
claims:
  - text: BSBL and HSL, with their hierarchical priors, beat the other four.
    methods: [bsbl, hsl]
  - text: SBLMC beats the three methods with only a Gaussian prior.
    methods: sblmc
    beat: [rvm-doa, rv-on-sbl, on-sblrvm]
  - {text: BSBL is slightly better than HSL., methods: bsbl, beat: hsl}
