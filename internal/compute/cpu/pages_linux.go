package cpu

import "golang.org/x/sys/unix"

// adviseHugePages spares the page faults and address translations of small pages. A kernel may decline.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
