# yaml-language-server: $schema=schema.json
title: Temporal correlation of 0.95 over 24 snapshots
scenario: {snapshots: 24, correlation: 0.95, correlation_phase_deg: 50, angle_jitter_deg: 2}
sweep:
  snr_db: [-10, -5, 0, 5, 10]
methods:
  - {name: bsbl, correlation: known}
  - {name: bsbl, label: "bsbl, learned beta", correlation: learn}
  - {name: bsbl, label: "bsbl, beta = 0", correlation: 0}
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With 24 snapshots at 0 dB and below, knowing beta lowers BSBL's RMSE.
    methods: bsbl
    beat: "bsbl, beta = 0"
    where: {snr_db: [-10, -5, 0]}
    question: Does modelling temporal correlation help?
  - text: There, knowing or learning beta makes gross errors rarer.
    methods: [bsbl, "bsbl, learned beta"]
    metric: outliers
    beat: "bsbl, beta = 0"
    where: {snr_db: [-10, -5, 0]}
    question: Does modelling temporal correlation help?
