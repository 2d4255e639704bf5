package durable

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAClaimRemovesOnlyItsOwnTemporaries(t *testing.T) {
	t.Chdir(t.TempDir())
	var others []string
	for _, output := range []string{"a", "a.time.json", "a.checkpoint", "a1", "a.b", "a.0123abcd"} {
		pending, err := NewPending(output)
		check(t, cmp.Or(err, pending.Close()))
		if !slices.Contains(append(WithSideFiles("a"), "a.time.json"), output) {
			others = append(others, pending.path)
		}
	}
	scratch, err := ScratchFolder("a")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(scratch, "rows"), nil, 0o666))
	check(t, os.WriteFile(LockPath("a"), nil, 0o666))
	want := func(files ...string) {
		t.Helper()
		if got, _ := filepath.Glob("*"); !slices.Equal(got, slices.Sorted(slices.Values(files))) {
			t.Errorf("the folder holds %v, want %v", got, files)
		}
	}
	release, err := Claim("a", "a.time.json")
	check(t, err)
	want(append(others, LockPath("a"))...)
	release()
	want(others...)
}
