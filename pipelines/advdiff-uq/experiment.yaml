# Error bars, and the spread and sensitivity of the moments, from a model of fields and from one of vectors.
problem: advdiff
groups:
  d20: {kl-dim: 20}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  V2V: {kind: fnm, inputs: [z], outputs: [moments]}
sizes: [316]
seeds: [1, 2]
test-size: 500
uses:
  F2F-bars: {kind: error-bars, models: [F2F], coverage: 0.9}
  V2V-bars: {kind: error-bars, models: [V2V], coverage: 0.9}
  by-F2F: {kind: propagate, models: [F2F], exceed: [mean>1.9, kurtosis>12]}
  by-V2V: {kind: propagate, models: [V2V], exceed: [mean>1.9, kurtosis>12]}
