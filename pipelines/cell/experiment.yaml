# The effective tensor of a Voronoi material, on a coarser grid and with shorter training than the default.
problem: cell
groups:
  voronoi: {grid: 64}
models:
  F2F: {kind: fnm, inputs: [coefficient], outputs: [corrector], training: {steps: 1000, modes: 12}}
  F2V: {kind: fnm, inputs: [coefficient], outputs: [effective], training: {steps: 1000, modes: 12}}
  V2F: {kind: fnm, inputs: [z], outputs: [corrector], training: {steps: 1000, modes: 12}}
  V2V: {kind: fnm, inputs: [z], outputs: [effective]}
  MLP: {kind: mlp, inputs: [z], outputs: [effective]}
sizes: [64, 250, 1000]
seeds: [1, 2]
test-size: 200
