# Figs. 4 and 5.
network: lista
scenario: {rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 15}
final_steps: 6000
batch: 256
entry_rate: 0.3
