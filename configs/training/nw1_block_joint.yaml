# Figs. 12 and 13.
network: l-sbl
layers: 6
scenario: {rows: 40, columns: 100, vectors: 3, pattern: block, min_nonzeros: 27, nonzeros: 39}
neighbours: [1, 2, 3, 4]
final_steps: 3000
batch: 32
