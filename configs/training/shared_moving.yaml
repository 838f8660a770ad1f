# Three vectors with moving supports, and any matrix.
network: l-sbl-shared
scenario: {matrix: fresh, pattern: moving, rows: 15, columns: 30, vectors: 3, min_nonzeros: 1, nonzeros: 10}
neighbours: [1, 2]
new_layer_steps: 50
all_layer_steps: 25
final_steps: 2000
final_loss_power: 0.3
batch: 32
learning_rate: 0.004
validation_trials: 256
