# yaml-language-server: $schema=schema.json
title: Resolving two sources at 15 dB, with every on-grid method refined alike
source: BSBL, beyond the paper
trials: 5000
scenario: {angles_deg: [10, 20], angle_jitter_deg: 2, snr_db: 15}
sweep:
  separation_deg: [1, 2, 3, 4, 6, 10, 14]
methods:
  - {name: bsbl, refine: ml}
  - {name: sbl, refine: ml, spare_peaks: 2}
  - {name: l1-svd, refine: ml, spare_peaks: 2}
  - {name: iaa, refine: ml, spare_peaks: 2}
  - {name: music, refine: ml, spare_peaks: 2}
  - root-music
  - struccovmle
  - sbl-gridless
plot: {metric: [resolution, rmse]}
claims:
  - text: Gridless SBL resolves sources up to 4 degrees apart more often than BSBL and SBL.
    methods: sbl-gridless
    beat: [bsbl, sbl]
    where: {separation_deg: [1, 2, 3, 4]}
