package clauses

func _(m map[int]int, a, b int) {
	if v, ok := m[a]; ok {
		a = v
	}
	if m[a] = b; m[a] > 0 {
	}
	if a, b = b, a; a > 0 { // want "first clause"
	}
	if m[a] = b; len(m) > 0 { // want "first clause"
	}
	if clear(m); a > 0 { // want "first clause"
	}
	switch c := a + b; {
	case c > 0:
	}
	switch a++; b { // want "first clause"
	}
}
