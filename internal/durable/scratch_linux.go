package durable

import "golang.org/x/sys/unix"

// Prefetch has the system start reading count numbers from the one at index first on, and does not wait for them.
func (s *Scratch) Prefetch(first, count int) {
	_ = unix.Fadvise(int(s.file.Fd()), 4*int64(first), 4*int64(count), unix.FADV_WILLNEED) // only a hint
}
