# yaml-language-server: $schema=schema.json
title: RMSE against temporal correlation
source: BSBL Fig. 2
trials: 5000
# The phase of beta only rotates the snapshots, so one value serves. At a correlation of 1 there is in effect one
# snapshot, and gross errors rule every method; Fig. 3 shows that case.
scenario: {correlation_phase_deg: 120}
sweep:
  correlation: [0, 0.2, 0.4, 0.6, 0.8, 0.9]
methods:
  - {name: bsbl, correlation: known}
  - {name: bsbl-appr, correlation: known}
  - {name: bsbl-gamp, correlation: known}
  - l1-svd
  - l1-sracv
  - ic-spice
  - sbl
  - ss-anm
  - struccovmle
  - {name: bsbl, label: "bsbl, untold"}
plot:
  methods: [bsbl, bsbl-appr, bsbl-gamp, l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
claims:
  - text: With strongly correlated sources, BSBL beats the six others.
    methods: bsbl
    beat: [l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
    where: {correlation: [0.6, 0.8, 0.9]}
  - text: So do BSBL-APPR and BSBL-GAMP.
    methods: [bsbl-appr, bsbl-gamp]
    beat: [l1-svd, l1-sracv, ic-spice, sbl, ss-anm, struccovmle]
    where: {correlation: [0.6, 0.8, 0.9]}
    why: BSBL-APPR's approximation is exact only without correlation or without noise.
  - text: BSBL's RMSE changes only slightly with the correlation (at 0.8 it is within 25% of that at 0).
    methods: bsbl
    beat: bsbl
    where: {correlation: 0.8}
    beat_where: {correlation: 0}
    margin: 0.25
    why: Correlated snapshots hold less information, so the bound itself rises.
  - text: IC-SPICE withstands moderate correlation better than the l1 methods, SBL and SS-ANM.
    methods: ic-spice
    beat: [l1-svd, l1-sracv, sbl, ss-anm]
    where: {correlation: [0.4, 0.6]}
    why: The first three stay on the grid, and IC-SPICE leaves it.
  - text: Strong correlation still costs IC-SPICE accuracy.
    methods: ic-spice
    beat: ic-spice
    where: {correlation: 0}
    beat_where: {correlation: 0.9}
  - text: Modelling the correlation is what lowers BSBL's RMSE on correlated sources.
    methods: bsbl
    beat: "bsbl, untold"
    where: {correlation: [0.6, 0.8, 0.9]}
    why: Both get the same off-grid step, which at 20 dB sets the error once the right peaks are found.
    headline: true
    question: Does modelling temporal correlation help?
