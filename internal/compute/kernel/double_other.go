//go:build !amd64 || purego

package kernel

var doubleSets map[string]func() DoubleSet
