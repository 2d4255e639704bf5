package quantity

// Rounding is the most that a constant may vary, over its size.
const Rounding = 1e-13

// IsFinite reports whether v is neither NaN nor infinite.
func IsFinite[T float32 | float64](v T) bool { return v*0 == 0 }
