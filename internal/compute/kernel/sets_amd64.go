//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorSets() []Set {
	var sets []Set
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2 {
		sets = append(sets, avx512())
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, avx2())
	}
	return sets
}

var doubleSets = map[string]func() DoubleSet{"avx512": avx512Double, "avx2": avx2Double}
