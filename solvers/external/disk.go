package external

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"fnmflow/internal/durable"
)

// leastRoom is the free bytes below which a disk counts as full: a simulator may remove what it could not finish.
var leastRoom uint64 = 64 << 20

var noRoomMessage = regexp.MustCompile(`(?i)no space left on device|dis[ck] quota exceeded`)

// watchDisk follows the free bytes on the disk of folder, until least is called for the fewest that it saw.
func watchDisk(folder string) (least func() uint64) {
	result := make(chan uint64)
	go func() {
		for seen := uint64(math.MaxUint64); ; seen = min(seen, freeBytes(folder)) {
			select {
			case result <- seen:
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}

// freeBytes is unbounded for a file system that does not tell.
func freeBytes(folder string) uint64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return math.MaxUint64
	}
	return disk.Bavail * uint64(disk.Bsize)
}

// checkDisk returns an error if the run in folder may have failed for lack of space. It had no less than free bytes.
func checkDisk(folder string, free uint64) error {
	const remedy = "make room and run again, which repeats that run"
	log := filepath.Join(folder, logFile)
	if free = min(free, freeBytes(folder)); free < leastRoom {
		return fmt.Errorf("the disk that holds %s is full: a run failed with %d MiB free; %s", filepath.Dir(folder), free>>20, remedy)
	}
	if err := durable.CheckWritable(log); err != nil { // a quota, or a lack of inodes, does not show in the free bytes
		return err
	}
	message := noRoomMessage.Find(logTail(folder, 64<<10))
	if message == nil {
		return nil
	}
	// A log is believed once for each sample: the sample may itself fill a disk, and a lack of semaphores reads the same.
	believed := folder + ".no-room"
	if _, err := os.Stat(believed); err == nil {
		return nil
	}
	if err := os.WriteFile(believed, nil, 0o666); err != nil {
		return err
	}
	return fmt.Errorf("a disk is full: a run failed, and %s says %q; %s, and counts it as failed if it says so again", log, message, remedy)
}
