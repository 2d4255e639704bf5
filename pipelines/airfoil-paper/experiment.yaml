# Figure 8 of the Fourier Neural Mappings paper, with its recipe. The 2D models take months of CPU time.
problem: airfoil
groups:
  transonic: {}
models:
  F2F: {kind: fnm, inputs: [surface], outputs: [surface_pressure]}
  F2V: {kind: fnm, inputs: [surface], outputs: [forces]}
  V2F: {kind: fnm, inputs: [controls], outputs: [surface_pressure]}
  V2V: {kind: fnm, inputs: [controls], outputs: [forces]}
  MLP: {kind: mlp, inputs: [controls], outputs: [forces]}
  F2F-2D: {kind: fnm, inputs: [mesh], outputs: [pressure]}
  F2V-2D: {kind: fnm, inputs: [mesh], outputs: [forces]}
  V2F-2D: {kind: fnm, inputs: [controls], outputs: [pressure]}
training: {recipe: paper}
sizes: [125, 250, 500, 1000, 2000]
seeds: [1, 2, 3, 4, 5]
test-size: 400
shards: 8
resources:
  default: {cpus: 1, memory: 4G, time: 30m}
  solve: {cpus: 2}
  train: {cpus: 8, memory: 16G, time: 24h}
  evaluate: {cpus: 4}
