# yaml-language-server: $schema=schema.json
task: wideband
title: Spectra of two chirps over angle and frequency
source: BSBL Fig. 8
scenario: {angles_deg: [-10, 25]}
methods:
  - bsbl
  - {name: bsbl, label: "bsbl, shared amplitudes (paper)", amplitudes: shared}
  - jlza-doa
  - w-spsf
  - w-sbl
  - gs-wspsf
  - anm
  - sbl
  - norm-music
  - srp-phat
# The picture judges the paper's claims about the spectra's shapes.
plot: {picture: frequency_spectra}
