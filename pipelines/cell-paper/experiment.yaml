# Figure 10 of the Fourier Neural Mappings paper, with its recipe. This takes weeks of CPU time.
problem: cell
groups:
  voronoi: {grid: 128}
models:
  F2F: {kind: fnm, inputs: [coefficient], outputs: [corrector]}
  F2V: {kind: fnm, inputs: [coefficient], outputs: [effective]}
  V2F: {kind: fnm, inputs: [z], outputs: [corrector]}
  V2V: {kind: fnm, inputs: [z], outputs: [effective]}
  MLP: {kind: mlp, inputs: [z], outputs: [effective]}
training: {recipe: paper}
sizes: [10, 50, 250, 1000, 2000, 4000, 6000, 8000, 9500]
seeds: [1, 2, 3, 4, 5]
test-size: 500
shards: 8
resources:
  default: {cpus: 1, memory: 4G, time: 30m}
  solve: {cpus: 2}
  train: {cpus: 8, memory: 16G, time: 24h}
  evaluate: {cpus: 4}
