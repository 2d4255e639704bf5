package durable

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkpointOf(output, key string) *Checkpoint {
	return NewCheckpoint(output, func() (string, error) { return key, nil })
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// loaded returns the snapshot, or "" if there is none to use.
func loaded(t *testing.T, c *Checkpoint) string {
	t.Helper()
	var content []byte
	found, err := c.Load(func(r io.Reader) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	if err != nil || found != (content != nil) {
		t.Fatalf("Load gives %v, %v and the content %q", found, err, content)
	}
	return string(content)
}

func captureLog(t *testing.T) *bytes.Buffer {
	var log bytes.Buffer
	logrus.SetOutput(&log)
	t.Cleanup(func() { logrus.SetOutput(os.Stderr) })
	return &log
}

func TestASnapshotServesOnlyItsOwnJob(t *testing.T) {
	log, output, state := captureLog(t), filepath.Join(t.TempDir(), "out"), strings.Repeat("state", 50000)
	check(t, checkpointOf(output, "a").Save(writing(state)))
	if loaded(t, checkpointOf(output, "b")) != "" || strings.Count(log.String(), "other settings") != 1 {
		t.Errorf("another job got the snapshot, or logged %q", log)
	}
	c := checkpointOf(output, "a")
	if loaded(t, c) != state {
		t.Error("the snapshot came back changed")
	}
	c.Remove()
	if loaded(t, c) != "" {
		t.Error("the snapshot outlived Remove")
	}
}

func TestADamagedSnapshotIsNeverUsed(t *testing.T) {
	log, c := captureLog(t), checkpointOf(filepath.Join(t.TempDir(), "out"), "a")
	check(t, c.Save(writing(strings.Repeat("state", 20))))
	wantRefusal := func(at int) {
		log.Reset()
		if loaded(t, c) != "" || strings.Count(log.String(), "out.checkpoint: is damaged") != 1 {
			t.Fatalf("damage at byte %d gives the log %q", at, log)
		}
	}
	whole, err := os.ReadFile(c.path)
	check(t, err)
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= byte(1 + at)
		for _, content := range [][]byte{flipped, whole[:at]} {
			check(t, os.WriteFile(c.path, content, 0o666))
			wantRefusal(at)
		}
	}
}

func TestAShortJobNeedsNoKey(t *testing.T) {
	c := NewCheckpoint(filepath.Join(t.TempDir(), "out"), func() (string, error) { panic("the key was computed") })
	for _, c := range []*Checkpoint{c, nil} {
		if loaded(t, c) != "" {
			t.Error("there is a snapshot")
		}
		c.Remove()
	}
	check(t, (*Checkpoint)(nil).Save(nil))
}

func TestSavesAreSpacedByTheirCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := checkpointOf(filepath.Join(t.TempDir(), "out"), "a")
		for cost, pause := range map[time.Duration]time.Duration{
			time.Millisecond: 250 * time.Millisecond,
			time.Second:      50 * time.Second,
		} {
			check(t, c.Save(func(io.Writer) error {
				time.Sleep(cost)
				return nil
			}))
			time.Sleep(pause - time.Nanosecond)
			early := c.Due()
			time.Sleep(time.Nanosecond)
			if early || !c.Due() {
				t.Errorf("after a save of %v, the next is not due at %v", cost, pause)
			}
		}
	})
}
