# The default radar's targets. The neighbours are the next angle, the next range, and the other of the two parts.
network: l-sbl-shared
scenario: {pattern: radar, min_snr_db: 0, snr_db: 30}
neighbours: [1, 10, 50]
new_layer_steps: 30
all_layer_steps: 15
final_steps: 1500
final_loss_power: 0.2
batch: 16
learning_rate: 0.004
validation_trials: 128
