# Figs. 15, 16 and 20.
network: l-sbl-nw2
scenario: {rows: 15, columns: 30, vectors: 3, pattern: moving, min_nonzeros: 1, nonzeros: 10}
final_steps: 1500
