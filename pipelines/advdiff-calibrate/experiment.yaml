# Two parameters of the velocity from six noisy readings of the moments, which were made at z = (0.4, -0.3).
problem: advdiff
groups:
  d2: {kl-dim: 2}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  V2V: {kind: fnm, inputs: [z], outputs: [moments]}
sizes: [100]
seeds: [1]
test-size: 200
uses:
  by-F2F: {kind: calibrate, models: [F2F], measured: measured.csv}
  by-V2V: {kind: calibrate, models: [V2V], measured: measured.csv}
