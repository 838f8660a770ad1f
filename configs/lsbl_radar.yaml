# yaml-language-server: $schema=schema.json
task: recovery
title: An extended target seen by a MIMO radar
source: L-SBL Fig. 22
trials: 2000
scenario: {pattern: radar}
sweep:
  snr_db: {start: 0, stop: 30, step: 5}
methods:
  - {name: l-sbl, label: L-SBL, noise: known}
  - {name: l-sbl-shared, label: L-SBL shared, noise: known}
  - {name: pc-sbl, label: "PC-SBL, 100 steps", max_iter: 100, noise: known}
  - {name: sbl-fixed-point, label: "Fixed point, 8 steps", max_iter: 8, noise: known}
  - {name: least-squares, label: Least squares}
  - {name: oracle-mmse, label: Oracle MMSE}
claims:
  - text: 8 layers have a lower relative MSE than 100 steps of PC-SBL
    methods: L-SBL
    beat: PC-SBL, 100 steps
  - text: The MMSE estimate on the true support has the lowest relative MSE
    methods: Oracle MMSE
  - text: Eight learned layers of the paper's network have a lower MSE than 8 fixed-point steps on the radar
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL
    beat: Fixed point, 8 steps
  - text: Eight learned layers of the shared network have a lower MSE than 8 fixed-point steps on the radar
    question: Do 8 learned layers beat 8 steps of a better classical rule?
    methods: L-SBL shared
    beat: Fixed point, 8 steps
