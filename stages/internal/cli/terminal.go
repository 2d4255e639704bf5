package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/sirupsen/logrus"
	"golang.org/x/term"

	"fnmflow/quantity"
)

// A terminal shares standard error between the log and a progress bar.
type terminal struct {
	stage string
	bar   atomic.Pointer[progressbar.ProgressBar]
}

func newTerminal(stage string) *terminal {
	t := &terminal{stage: stage}
	logrus.SetFormatter(t)
	logrus.SetOutput(t)
	return t
}

// Format gives "stage: message key=value". The name tells apart the stages that make -j runs side by side.
func (t *terminal) Format(entry *logrus.Entry) ([]byte, error) {
	line := fmt.Appendf(nil, "%s: ", t.stage)
	if entry.Level != logrus.InfoLevel {
		line = fmt.Appendf(line, "%s: ", entry.Level)
	}
	line = append(line, entry.Message...)
	for _, key := range slices.Sorted(maps.Keys(entry.Data)) {
		line = fmt.Appendf(line, " %s=%v", key, entry.Data[key])
	}
	return []byte(quantity.Printable(string(line)) + "\n"), nil
}

// Write prints a log line in place of the bar, which returns at its next update.
func (t *terminal) Write(line []byte) (int, error) {
	t.clearProgress()
	return os.Stderr.Write(line)
}

func (t *terminal) clearProgress() {
	if bar := t.bar.Load(); bar != nil {
		_ = bar.Clear() // a bar that cannot be drawn is no reason to fail
	}
}

// Progress starts a bar of total steps if standard error is a terminal. It returns the function that advances the bar
// by n steps, which may be called concurrently.
func (s *Stage) Progress(label string, total int) (advance func(n int)) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func(int) {}
	}
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetDescription(quantity.Printable(label)),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	s.terminal.bar.Store(bar)
	return func(n int) { _ = bar.Add(n) }
}
