package runner

import (
	"os"
	"path"
	"slices"
	"time"
)

// separateTimes keeps Make right where it sees only whole seconds, as Apple's does, and as any does on file systems
// such as Lustre. There, a prerequisite that changes within the second of its target would never make that stale.
// So this waits until no output dates from the current second, and whatever is written next is newer than all of them.
// A prerequisite that is already newer than its target, but by too little, is announced through the target's record.
func (p Runner) separateTimes() error {
	outputSeconds := map[int64]bool{}
	var overtaken []string // records
	for _, s := range p.Steps {
		written := p.modified(s.Output)
		if written.IsZero() {
			continue
		}
		outputSeconds[written.Unix()] = true
		var times []time.Time
		for _, file := range p.prerequisites(s) {
			times = append(times, p.modified(file))
		}
		newest := slices.MaxFunc(times, time.Time.Compare)
		if newest.After(written) && newest.Unix() == written.Unix() {
			overtaken = append(overtaken, p.recordFile(s.Output))
		}
	}
	if err := p.awaitOtherSecond(outputSeconds); err != nil {
		return err
	}
	for _, record := range overtaken {
		if err := os.RemoveAll(p.OnDisk(record)); err != nil { // and so it is written anew
			return err
		}
	}
	return nil
}

// awaitOtherSecond goes by the file system's clock, which on a file server is not this machine's.
func (p Runner) awaitOtherSecond(seconds map[int64]bool) error {
	clock := path.Join(p.Runs, ".clock")
	defer os.Remove(p.OnDisk(clock))
	for start := time.Now(); time.Since(start) < 2*coarsestTick; time.Sleep(20 * time.Millisecond) {
		if err := os.WriteFile(p.OnDisk(clock), []byte("\n"), 0o666); err != nil {
			return err
		}
		if !seconds[p.modified(clock).Unix()] {
			break
		}
	}
	return nil
}

// coarsestTick is the longest time for which a file system's clock stands still.
const coarsestTick = 2 * time.Second

// modified returns the zero time for a file that is not there.
func (p Runner) modified(file string) time.Time {
	info, err := os.Stat(p.OnDisk(file))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
