templates: [bracket.geo]
command: [gmsh, "-2", bracket.geo, -o, mesh.msh]
time-limit: 60
outputs:
  bracket: {file: mesh.msh, mesh: 2D}
