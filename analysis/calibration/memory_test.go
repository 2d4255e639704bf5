package calibration

import (
	"runtime"
	"strings"
	"testing"
)

func TestTheMemoryLimitCountsWhatIsHeld(t *testing.T) {
	live := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	job := jobOf(identity, normal(1, 0, 1), 1, nil, readingOf(0, 0, 1))
	job.Chains, job.Draws = 2, 20_000
	before := live()
	p := run(t, job)
	if held, values := live()-before, 2*p.Len(); held > 12*values {
		t.Errorf("%d values take %d bytes", values, held)
	}
	runtime.KeepAlive(p)

	job.Chains, job.Draws = 32, 1_000_000
	if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "the limit is 2 GB") {
		t.Errorf("got %v", err)
	}
}
