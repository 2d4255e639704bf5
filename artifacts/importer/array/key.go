package array

import "fnmflow/artifacts"

// Evidence is the reason to think that a column names the rows.
type Evidence int

// The reasons, from the weakest.
const (
	// First is the first column, where no other is a key and it has no fractions.
	First Evidence = iota
	// Named is a column called id, run or the like.
	Named
	// Stated is one that the user chose.
	Stated
)

// A Key is a column of a table that may name its rows.
type Key struct {
	artifacts.Key
	// Column is its position in the table, from 0.
	Column   int
	Evidence Evidence
	// IsValue says that the column is also one of the array's.
	IsValue bool
}

// IsSure reports whether rows may be joined on the key. A column called ID that was asked for as a value may be one.
func (k Key) IsSure() bool { return k.Evidence == Stated || k.Evidence == Named && !k.IsValue }
