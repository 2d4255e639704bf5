//go:build !purego

package kernel

import "testing"

func TestNEONComesFirst(t *testing.T) {
	if name := Available()[0].Name; name != "neon" {
		t.Errorf("the first set is %q, want neon", name)
	}
}
