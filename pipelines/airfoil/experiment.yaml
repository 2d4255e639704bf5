# Drag and lift of a transonic airfoil, learned on its surface and on the whole grid.
# Depth serves a moving shock better than modes do; the models on the whole grid are trained only briefly.
problem: airfoil
groups:
  transonic: {}
models:
  F2F: {kind: fnm, inputs: [surface], outputs: [surface_pressure], training: {modes: 6, layers: 8, epochs: 420}}
  F2V: {kind: fnm, inputs: [surface], outputs: [forces]}
  V2F: {kind: fnm, inputs: [controls], outputs: [surface_pressure], training: {modes: 6, layers: 8, epochs: 420}}
  V2V: {kind: fnm, inputs: [controls], outputs: [forces]}
  MLP: {kind: mlp, inputs: [controls], outputs: [forces]}
  F2F-2D: {kind: fnm, inputs: [mesh], outputs: [pressure], training: {steps: 500, batch: 4, modes: 12}}
  F2V-2D: {kind: fnm, inputs: [mesh], outputs: [forces], training: {steps: 500, batch: 4, modes: 12}}
  V2F-2D: {kind: fnm, inputs: [controls], outputs: [pressure]}
sizes: [100, 316, 1000]
seeds: [1, 2]
test-size: 200
