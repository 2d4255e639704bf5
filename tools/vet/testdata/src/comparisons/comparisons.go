package comparisons

import "math"

type test interface {
	Error(...any)
	FailNow()
}

func _(t test, x float64, n int) {
	if !(math.Abs(x-1) <= 0.1 && x > 0) || n > 3 {
		t.Error()
	}
	if x > 1 {
		n++
	}
	if n == 0 || math.Abs(x-1) > 0.1 { // want "passes on NaN"
		t.Error()
	}
	far := math.Abs(x-1) > 0.1 // want "passes on NaN"
	if far {
		t.Error()
	}
	switch {
	case x < 0: // want "passes on NaN"
		t.FailNow()
	}
}
