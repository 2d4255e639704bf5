# Error against the dimension of the projection, beside Fourier Neural Mappings that train for as many steps.
parts:
  integral:
    problem: integral
    groups:
      integral: {}
      integral-layer: {layer: 0.02, spacing: gauss}
    models:
      F2F: {kind: fnm, inputs: [forcing], outputs: [solution]}
      learned: {kind: polynomial, inputs: [forcing], outputs: [solution], sweep: {degree: [7, 15, 23, 31]}}
      fixed: {kind: polynomial, inputs: [forcing], outputs: [solution], training: {weight: fixed}, sweep: {degree: [7, 15, 23, 31]}}
      fixed-point: {kind: fixed-point, inputs: [forcing], outputs: [solution], sweep: {degree: [7, 15, 23, 31]}}
      nets: {kind: leray-schauder, inputs: [forcing], outputs: [solution], sweep: {centres: [8, 16, 32, 64]}}
    training: {steps: 8000}
    sizes: [1000]
    seeds: [1]
    test-size: 500
  advdiff:
    problem: advdiff
    groups:
      advdiff: {}
    models:
      F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
      learned: {kind: polynomial, inputs: [velocity], outputs: [state], sweep: {degree: [8, 16]}}
      fixed: {kind: polynomial, inputs: [velocity], outputs: [state], training: {weight: fixed}, sweep: {degree: [8, 16, 32, 48]}}
      nets: {kind: leray-schauder, inputs: [velocity], outputs: [state], sweep: {centres: [16, 64, 256]}}
    training: {steps: 3000}
    sizes: [1000]
    seeds: [1]
    test-size: 500
