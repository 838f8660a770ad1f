# yaml-language-server: $schema=schema.json
title: Temporal correlation of 0.95 over 24 snapshots
source: BSBL, beyond the paper
trials: 5000
scenario: {snapshots: 24, correlation: 0.95, correlation_phase_deg: 50, angle_jitter_deg: 2}
sweep:
  snr_db: [-10, -5, 0]
methods:
  - {name: bsbl, correlation: known}
  - {name: bsbl, label: "bsbl, learned β", correlation: learn}
  - {name: bsbl, label: "bsbl, untold"}
  - sbl-gridless
plot: {metric: [rmse, outliers]}
claims:
  - text: With 24 snapshots at 0 dB and below, knowing or learning β makes BSBL's gross errors rarer.
    methods: [bsbl, "bsbl, learned β"]
    metric: outliers
    beat: "bsbl, untold"
    why: Noise is white from snapshot to snapshot, so the correlation helps to tell a weak source from it.
    question: Does modelling temporal correlation help?
