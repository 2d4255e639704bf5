// Command solve-cell solves the cell problem of periodic homogenisation for each row of a parameter file.
package main

import (
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/solve"
)

func main() { solve.Main(problem.Cell) }
