# yaml-language-server: $schema=schema.json
task: wideband
title: Spectra of two chirps over angle and frequency
source: BSBL Fig. 8
trials: 1000
scenario: {angles_deg: [-10, 25], frame_length: 256}
methods:
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - {name: bsbl, label: "bsbl, Algorithm 4", amplitudes: shared}
# The report also judges the paper's claims about the spectra's shapes.
plot: {picture: frequency_spectra}
