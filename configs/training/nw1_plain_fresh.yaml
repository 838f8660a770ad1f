# For any 30 x 50 matrix.
network: l-sbl
scenario: {rows: 30, columns: 50, min_nonzeros: 1, nonzeros: 15, matrix: fresh}
final_steps: 1500
entry_rate: 0.001
