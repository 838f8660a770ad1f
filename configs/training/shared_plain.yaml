# One vector, any matrix. The figures' own matrices are not among these, and nor is the size 60 x 100.
network: l-sbl-shared
scenario:
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 12, nonzeros: 18}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 17, amplitudes: mixed}
  - {matrix: fresh, rows: 32, columns: 96, min_nonzeros: 3, nonzeros: 14, amplitudes: mixed}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 12, nonzeros: 18}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 14, amplitudes: mixed, min_snr_db: 5, snr_db: 50}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 10, nonzeros: 18, amplitudes: mixed}
  - {matrix: fresh, rows: 40, columns: 64, min_nonzeros: 14, nonzeros: 24, amplitudes: mixed}
  - {matrix: fresh, rows: 30, columns: 50, min_nonzeros: 11, nonzeros: 17}
  - {matrix: fresh, rows: 32, columns: 24, min_nonzeros: 1, nonzeros: 20, amplitudes: mixed, min_snr_db: 5, snr_db: 70}
neighbours: []
width: 48
new_layer_steps: 90
all_layer_steps: 45
final_steps: 22000
final_loss_power: 0.25
batch: 48
learning_rate: 0.006
clipped_share: 0.15
validation_trials: 400
