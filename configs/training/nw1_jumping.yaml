# The control beside Figs. 15 and 16.
network: l-sbl
scenario: {rows: 15, columns: 30, vectors: 3, pattern: jumping, min_nonzeros: 1, nonzeros: 10}
final_steps: 1500
