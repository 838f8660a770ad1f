# Blocks in one vector or several, with any matrix.
network: l-sbl-shared
scenario:
  - {matrix: fresh, pattern: block, rows: 40, columns: 100, min_nonzeros: 21, nonzeros: 36}
  - {matrix: fresh, pattern: block, rows: 40, columns: 100, vectors: 3, min_nonzeros: 27, nonzeros: 42, amplitudes: mixed}
  - {matrix: fresh, pattern: block, rows: 24, columns: 48, min_nonzeros: 3, nonzeros: 21, amplitudes: mixed}
new_layer_steps: 45
all_layer_steps: 30
final_steps: 4000
final_loss_power: 0.3
batch: 24
learning_rate: 0.004
validation_trials: 200
