# yaml-language-server: $schema=schema.json
title: Spatial spectra at 10 dB and 10 snapshots
source: BSBL, beyond the paper
# The picture shows the first trial alone.
trials: 200
scenario: {snapshots: 10, snr_db: 10}
methods:
  [bsbl, bsbl-appr, bsbl-gamp, sbl, sbl-em, l1-svd, l1-sracv, ic-spice, ss-anm, struccovmle, rvm-doa, rv-on-sbl,
   on-sblrvm, sblmc, hsl, ogsbi, sbl-gridless, beamformer, mvdr, music, root-music, esprit, spice, iaa, nomp]
plot: {picture: spectra}
