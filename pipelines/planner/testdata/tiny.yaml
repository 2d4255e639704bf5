problem: advdiff
settings: {kl-dim: 2, grid: 25}
groups:
  low: {}
  high: {kl-dim: 20}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  MLP: {kind: mlp, inputs: [z], outputs: [moments], training: {width: 16}}
training: {steps: 3, width: 8, modes: 4, learning-rate: 1e-3}
sizes: [12]
seeds: [1]
test-size: 6
