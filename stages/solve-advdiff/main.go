// Command solve-advdiff solves the advection-diffusion problem for each row of a parameter file.
package main

import (
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/solve"
)

func main() { solve.Main(problem.Advdiff) }
