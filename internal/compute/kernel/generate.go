package kernel

// This file has no build constraint, so that any host generates the kernels of every architecture.
//go:generate go run -C ../_asm -tags purego . -dir ../kernel
