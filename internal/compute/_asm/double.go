package main

import (
	"fmt"
	"strings"
)

// Exp computes eˣ = 2ᵏ·eʳ, where k is the integer nearest to x/ln 2, and eʳ is a Taylor polynomial.
const (
	expDegree = 13
	ln2High   = 0x1.62e42feep-1 // its multiples are exact
	rounder   = 0x1.8p52 + 1023 // adding it leaves the exponent field of 2ᵏ in the lowest bits
)

// writeDoubleDeclarations is writeDeclarations for kernel.DoubleSet. The units count lanes of four bytes.
func writeDoubleDeclarations(path string, units ...unit) error {
	var sets, declarations strings.Builder
	for _, u := range units {
		fmt.Fprintf(&sets, "\nfunc %[1]s() DoubleSet {\nreturn DoubleSet{Lanes: %[2]d, Exp: %[1]sExp, "+
			"Sqrt: %[1]sSqrt, Tiles: [][]Func{\n", u.name, u.lanes/2)
		for v, most := range u.rows {
			names := make([]string, most)
			for i := range names {
				names[i] = u.tileName(i+1, v+1)
				fmt.Fprintf(&declarations, declaration, names[i])
			}
			fmt.Fprintf(&sets, "{%s},\n", strings.Join(names, ", "))
		}
		sets.WriteString("}}\n}\n")
		fmt.Fprintf(&declarations, declaration+declaration, u.name+"Exp", u.name+"Sqrt")
	}
	return writeSource(path, sets.String()+declarations.String())
}
