# yaml-language-server: $schema=schema.json
title: BSBL at low SNR, with the paper's read-out and with ours
source: BSBL Fig. 4
trials: 5000
sweep:
  snr_db: [-10, -5, 0, 5]
methods:
  - {name: bsbl, label: "bsbl, highest peaks", spare_peaks: 0}
  - {name: bsbl, label: "bsbl, best-fitting peaks"}
  - sbl
plot: {metric: [rmse, outliers]}
claims:
  - text: Read at its K highest peaks, as the paper has it, BSBL beats SBL at low SNR (5 dB and below).
    methods: "bsbl, highest peaks"
    beat: sbl
    why: Run until it settles, BSBL takes noise for sources and splits true ones in two.
    headline: true
