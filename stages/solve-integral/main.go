// Command solve-integral solves a nonlinear integral equation for each row of a parameter file.
package main

import (
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/solve"
)

func main() { solve.Main(problem.Integral) }
