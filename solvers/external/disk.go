package external

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"fnmflow/internal/durable"
)

// leastRoom is the free bytes below which a disk counts as full: a simulator may remove what it could not finish.
var leastRoom uint64 = 64 << 20

var noRoomMessage = regexp.MustCompile(`(?i)no space left on device|dis[ck] quota exceeded`)

// freeBytes is unbounded for a file system that does not tell.
func freeBytes(folder string) uint64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return math.MaxUint64
	}
	return disk.Bavail * uint64(disk.Bsize)
}

// checkDisk returns an error if the run with that log may have failed for lack of space.
func checkDisk(log string) error {
	folder := filepath.Dir(log)
	const remedy = "make room and run again, which repeats that run"
	if free := freeBytes(folder); free < leastRoom {
		return fmt.Errorf("the disk that holds %s is full: a run failed with %d MiB free; %s",
			filepath.Dir(folder), free>>20, remedy)
	}
	// A quota, or a lack of inodes, does not show in the free bytes.
	if err := durable.CheckWritable(filepath.Join(folder, completionFile)); err != nil {
		return err
	}
	message := noRoomMessage.Find(logTail(log, 64<<10))
	if message == nil {
		return nil
	}
	// The message counts once for each sample, which may itself fill a disk. A lack of semaphores reads the same.
	marker := folder + ".no-room"
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if err := os.WriteFile(marker, nil, 0o666); err != nil {
		return err
	}
	return fmt.Errorf("a disk is full: a run failed, and %s says %q; %s, and counts it as failed if it says so again",
		log, message, remedy)
}
