# Several vectors with one support, and any matrix.
network: l-sbl-shared
scenario:
  - {matrix: fresh, rows: 30, columns: 50, vectors: 3, min_nonzeros: 16, nonzeros: 27}
  - {matrix: fresh, rows: 10, columns: 80, vectors: 2, min_nonzeros: 1, nonzeros: 5, amplitudes: mixed}
  - {matrix: fresh, rows: 30, columns: 50, vectors: 3, min_nonzeros: 12, nonzeros: 27, amplitudes: mixed}
  - {matrix: fresh, rows: 24, columns: 56, vectors: 6, min_nonzeros: 1, nonzeros: 21, amplitudes: mixed, min_snr_db: 10, snr_db: 70}
neighbours: []
new_layer_steps: 48
all_layer_steps: 24
final_steps: 3500
final_loss_power: 0.3
batch: 32
learning_rate: 0.004
validation_trials: 256
