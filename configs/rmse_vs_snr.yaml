title: RMSE against SNR
source: BSBL Fig. 4
sweep:
  snr_db: {start: -10, stop: 30, step: 5}
methods: [bsbl, bsbl-appr, bsbl-gamp, sbl, sbl-em, beamformer, music, root-music]
