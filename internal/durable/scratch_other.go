//go:build !linux

package durable

// Prefetch does nothing on this system.
func (s *Scratch) Prefetch(_, _ int) {}
