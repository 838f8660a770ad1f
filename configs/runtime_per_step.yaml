# yaml-language-server: $schema=schema.json
title: The time of 5 steps as the paper prints them, against the grid (M = 180 / step), sensors and snapshots
source: BSBL Table 2
# Times vary little from trial to trial, and the printed form is slow.
trials: 30
scenario: {correlation: 0.5, grid_step_deg: 2}
sweep_mode: separate
sweep:
  grid_step_deg: [1, 2, 4]
  sensors: [4, 8, 32]
  snapshots: [2, 4, 8]
methods:
  - {name: "printed_steps.py:exact", label: "BSBL, as printed"}
  - {name: "printed_steps.py:approximate", label: "BSBL-APPR, as printed"}
  - {name: bsbl-gamp, correlation: 0.5, update: paper, tolerance: 0, max_iter: 5, refine: none, spare_peaks: 0}
plot: {metric: time, log_x: true}
claims:
  - text: As the equations are printed, a step of BSBL-GAMP is the cheapest of the three.
    methods: bsbl-gamp
    why: Table 2 counts the operations of one step, and the exact one forms a covariance of ML x ML entries.
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: As printed, a step of BSBL-APPR is cheaper than one of BSBL.
    methods: "BSBL-APPR, as printed"
    beat: "BSBL, as printed"
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: BSBL's printed step grows no faster than L³ (4 times the snapshots cost at most 64 times the time).
    methods: "BSBL, as printed"
    beat: "BSBL, as printed"
    where: {snapshots: 8}
    beat_where: {snapshots: 2}
    margin: 63
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: BSBL-APPR's printed step grows no faster than M² (4 times the grid points cost at most 16 times the time).
    methods: "BSBL-APPR, as printed"
    beat: "BSBL-APPR, as printed"
    where: {grid_step_deg: 1}
    beat_where: {grid_step_deg: 4}
    margin: 15
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: BSBL-GAMP's step grows no faster than M (4 times the grid points cost at most 4 times the time).
    methods: bsbl-gamp
    beat: bsbl-gamp
    where: {grid_step_deg: 1}
    beat_where: {grid_step_deg: 4}
    margin: 3
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
  - text: BSBL-GAMP's step costs O(ML), whatever N (8 times the sensors cost at most 25% more).
    methods: bsbl-gamp
    beat: bsbl-gamp
    where: {sensors: 32}
    beat_where: {sensors: 4}
    margin: 0.25
    why: Each pass multiplies by the N x M dictionary, which is O(NML).
    question: Is BSBL-GAMP the fastest? That depends on how Table 2 is read
