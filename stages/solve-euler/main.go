// Command solve-euler solves the flow around a morphed airfoil for each row of a parameter file.
package main

import (
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/solve"
)

func main() { solve.Main(problem.Airfoil) }
