templates: [filter.cir]
command: [ngspice, -b, filter.cir]
time-limit: 60
outputs:
  v: {file: wave.txt, columns: [v(out)], along: time, axes: {t: {points: 101, to: 0.002}}}
  overshoot: {pattern: ^overshoot}
  settling: {pattern: ^settling}
observables:
  early: point:v@0.0001
  middle: point:v@0.0002
  late: point:v@0.0005
