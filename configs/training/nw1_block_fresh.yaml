# Figs. 8 and 9.
network: l-sbl
scenario: {rows: 40, columns: 100, pattern: block, min_nonzeros: 21, nonzeros: 33, matrix: fresh}
neighbours: [1, 2, 3, 4]
final_steps: 3000
batch: 32
