templates: [filter.cir]
command: [ngspice, -b, filter.cir]
time-limit: 60
outputs:
  v: {file: wave.txt, columns: [v(out)], along: time, axes: {t: {points: 201, to: 0.002}}}
