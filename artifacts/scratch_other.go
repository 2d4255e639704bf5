//go:build !linux

package artifacts

// Prefetch does nothing on this system.
func (s *Scratch) Prefetch(_, _ int) {}
