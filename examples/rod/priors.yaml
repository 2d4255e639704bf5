power: {kind: uniform, low: 1, high: 2}
cooling: {kind: log-uniform, low: 0.5, high: 10}
ambient: {kind: normal, mean: 0, std: 0.02}
conductivity:
  kind: log-matern
  axes: {x: {points: 33, from: 0, to: 1}}
  length-scale: 0.4
  std: 0.3
