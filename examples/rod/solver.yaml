command: [python3, simulate.py]
files: [simulate.py]
time-limit: 60
outputs:
  temperature: {axes: {x: {points: 33, from: 0, to: 1}}}
  flux: {}
observables:
  peak: maximum:temperature
  middle: point:temperature@0.5
