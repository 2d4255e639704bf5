// Package lists adds to the standard library's slices.
package lists

import "slices"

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
