# Figs. 21 and 22. An entry's neighbours are the next angle, the next range, and its own real or imaginary part.
network: l-sbl
scenario: {pattern: radar, min_snr_db: 0, snr_db: 30}
neighbours: [1, 10, 50]
new_layer_steps: 25
all_layer_steps: 50
final_steps: 2000
final_loss_power: 0.2
batch: 16
validation_trials: 256
learning_rate: 0.005
entry_rate: 0.0005
