templates: [bracket.geo, job.inp]
commands:
  - [gmsh, "-2", bracket.geo, -o, mesh.inp]
  - [ccx, job]
time-limit: 60
outputs:
  bracket: {file: job.frd, mesh: 2D}
  stress: {on: bracket, key: STRESS, columns: [SXX, SYY, SXY]}
  energy: {on: bracket, key: ENER}
  deflection: {file: job.dat, pattern: 'set TIP.*\s+\d+ +\S+'}
  volume: {file: job.dat, pattern: 'total volume.*'}
observables:
  peak: maximum:energy
