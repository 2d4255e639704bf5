# Figure 5 of the Fourier Neural Mappings paper, with its recipe. This takes days of CPU time.
problem: advdiff
groups:
  d2: {kl-dim: 2}
  d20: {kl-dim: 20}
  d1000: {kl-dim: 1000}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  F2V: {kind: fnm, inputs: [velocity], outputs: [moments]}
  V2F: {kind: fnm, inputs: [z], outputs: [state]}
  V2V: {kind: fnm, inputs: [z], outputs: [moments]}
  MLP: {kind: mlp, inputs: [z], outputs: [moments]}
training: {recipe: paper}
sizes: [10, 32, 100, 316, 1000, 3162, 10000]
seeds: [1, 2, 3, 4, 5]
test-size: 1500
resources:
  default: {cpus: 1, memory: 2G, time: 30m}
  train: {cpus: 4, memory: 4G, time: 6h}
