# yaml-language-server: $schema=schema.json
title: RMSE against temporal correlation
source: BSBL Fig. 2
sweep:
  correlation: [0, 0.2, 0.4, 0.6, 0.8, 0.9, 1]
  correlation_phase_deg: [0, 120]
methods:
  - {name: bsbl, correlation: known}
  - {name: bsbl-appr, correlation: known}
  - {name: bsbl-gamp, correlation: known}
  - {name: bsbl, label: "bsbl, learned beta", correlation: learn}
  - {name: bsbl, label: "bsbl, beta = 0", correlation: 0}
  - l1-svd
  - l1-sracv
  - ic-spice
  - sbl
  - ss-anm
  - struccovmle
claims:
  - text: With strongly correlated sources, the three BSBL methods beat the six others.
    methods: [bsbl, bsbl-appr, bsbl-gamp]
    beat: [l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
    where: {correlation: [0.8, 0.9, 1]}
  - text: BSBL's RMSE barely changes with the correlation (at 0.9 it is within 25% of that at 0).
    methods: bsbl
    beat: bsbl
    where: {correlation: 0.9}
    beat_where: {correlation: 0}
    margin: 0.25
  - text: At the paper's 4 snapshots and 20 dB, knowing beta lowers BSBL's RMSE on strongly correlated sources.
    methods: bsbl
    beat: "bsbl, beta = 0"
    where: {correlation: [0.8, 0.9, 1]}
    question: Does modelling temporal correlation help?
  - text: There, learning beta lowers it.
    methods: "bsbl, learned beta"
    beat: "bsbl, beta = 0"
    where: {correlation: [0.8, 0.9, 1]}
    question: Does modelling temporal correlation help?
