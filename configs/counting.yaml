# yaml-language-server: $schema=schema.json
title: Counting none to four sources
trials: 200
scenario:
  sources: 4
  min_sources: 0
  angle_range_deg: [-60, 60]
  min_separation_deg: 10
sweep:
  snr_db: [-5, 0, 5, 10]
  snapshots: [10, 100]
methods:
  - {name: sbl-gridless, label: by evidence, count: evidence}
  - {name: sbl-gridless, label: by MDL, count: mdl}
  - {name: sbl-gridless, label: by AIC, count: aic}
  - {name: sbl-gridless, label: told the count}
plot: {metric: [count, gospa]}
claims:
  - text: With few snapshots, the evidence counts right more often than MDL and AIC.
    methods: by evidence
    beat: [by MDL, by AIC]
    where: {snapshots: 10}
  - text: With many snapshots, MDL raises fewer false alarms than AIC.
    methods: by MDL
    beat: by AIC
    metric: false_alarms
    where: {snapshots: 100}
