# Figs. 10, 11 and 19.
network: l-sbl
layers: 11
scenario: {rows: 30, columns: 50, vectors: 3, min_nonzeros: 12, nonzeros: 26}
final_steps: 2000
batch: 32
