# One vector, any matrix. The figures' own matrices are not among these, and nor is the size 60 x 100.
network: l-sbl-shared
scenario:
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 12, nonzeros: 18}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 17, amplitudes: mixed}
  - {matrix: fresh, rows: 24, columns: 80, min_nonzeros: 2, nonzeros: 10, amplitudes: mixed}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 12, nonzeros: 18}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 14, amplitudes: mixed, min_snr_db: 5, snr_db: 50}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 11, nonzeros: 20, amplitudes: gaussian}
  - {matrix: fresh, rows: 40, columns: 64, min_nonzeros: 14, nonzeros: 24, amplitudes: mixed}
  - {matrix: fresh, rows: 8, columns: 128, min_nonzeros: 1, nonzeros: 3, amplitudes: mixed}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 12, nonzeros: 18}
  - {matrix: fresh, rows: 32, columns: 24, min_nonzeros: 1, nonzeros: 20, amplitudes: mixed, min_snr_db: 5, snr_db: 70}
neighbours: []
width: 48
new_layer_steps: 100
all_layer_steps: 50
final_steps: 16000
final_loss_power: 0.35
batch: 64
learning_rate: 0.003
clipped_share: 0.06
validation_trials: 400
