# Figs. 4, 5 and 17.
network: l-sbl
scenario: {rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 15}
final_steps: 8000
