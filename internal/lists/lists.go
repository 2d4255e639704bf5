// Package lists adds to the standard library's slices.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Resized returns a list of length n with arbitrary content, in the memory of the given one if that is large enough.
func Resized[T any](list []T, n int) []T { return slices.Grow(list[:0], n)[:n] }

// Pick appends to dst the entries of list at the given positions.
func Pick[T any](dst, list []T, positions []int) []T {
	for _, at := range positions {
		dst = append(dst, list[at])
	}
	return dst
}

// Order returns the positions of the entries as they would be sorted. Equal ones keep their order.
func Order[T any](list []T, compare func(a, b T) int) []int {
	order := make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compare(list[a], list[b]) })
	return order
}

// Median sorts the values, and returns the middle one or the mean of the middle two. It returns 0 for none.
func Median(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(n-1)/2] + values[n/2]) / 2
}

// Quote quotes names for a message, and leaves out those that would make it too long.
func Quote(names []string) string {
	const most = 24
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
