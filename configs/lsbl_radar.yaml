# yaml-language-server: $schema=schema.json
task: recovery
title: An extended target seen by a MIMO radar
source: L-SBL Fig. 22
trials: 300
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
  - {name: pc-sbl, label: "PC-SBL, a = 1", a: 1, max_iter: 100, noise: known}
  - {name: pc-sbl, label: "PC-SBL, 8 steps", a: 1, max_iter: 8, noise: known}
plot:
  methods: [L-SBL, L-SBL shared, "PC-SBL, 100 steps", "PC-SBL, a = 1", Least squares, Oracle MMSE]
claims:
  - text: 8 layers have a lower relative MSE than 100 steps of PC-SBL
    methods: L-SBL
    beat: PC-SBL, 100 steps
    headline: true
  - text: Up to 15 dB they also beat PC-SBL with a = 1
    methods: L-SBL
    beat: PC-SBL, a = 1
    where: {snr_db: [0, 5, 10, 15]}
  - text: From 25 dB up they also beat PC-SBL with a = 1
    methods: L-SBL
    beat: PC-SBL, a = 1
    where: {snr_db: [25, 30]}
    why: The paper gives no settings. At high SNR a = 1 suits PC-SBL better than its authors' 0.5.
  - text: The MMSE estimate on the true support has the lowest relative MSE
    methods: Oracle MMSE
    beat: [L-SBL, "PC-SBL, 100 steps", "PC-SBL, a = 1", Least squares]
  - text: The paper's network has a lower MSE than as many steps of the fixed-point rule or tuned PC-SBL, on the radar
    methods: L-SBL
    beat: ["Fixed point, 8 steps", "PC-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
  - text: The shared network has a lower MSE than 8 steps of the fixed-point rule or tuned PC-SBL, on the radar
    methods: L-SBL shared
    beat: ["Fixed point, 8 steps", "PC-SBL, 8 steps"]
    question: Do the learned layers beat as many steps of a better classical rule?
