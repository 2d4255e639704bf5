core: {kind: choice, values: [air, ferrite], weights: [1, 2]}
capacitors: {kind: integer, low: 3, high: 5}
R: {kind: log-normal, mean: 95, std: 5, unit: Ohm}
L: {kind: log-normal, mean: 0.01, std: 0.0008, unit: H}
C: {kind: log-normal, mean: 2.5e-7, std: 2e-8, unit: F, correlated: {L: 0.6}}
