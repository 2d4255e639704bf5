package artifacts

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/sirupsen/logrus"
	"pgregory.net/rapid"

	"fnmflow/internal/durable"
)

// Each run saves its state somewhere, writes on, and dies; then the kept rows may be damaged.
func TestAResumedWriterGivesTheSameBytes(t *testing.T) {
	logrus.SetOutput(t.Output())
	defer logrus.SetOutput(os.Stderr)
	header, rows := example(12)
	rows[4].Failure, rows[9].Failure = "first", "second"
	want, path := contentOf(t, writeDataset(t, header, rows, 3)), filepath.Join(t.TempDir(), "out")
	rapid.Check(t, func(r *rapid.T) {
		var saved bytes.Buffer
		savedRows := 0
		appendUpTo := func(w *Writer, end int) {
			for w.Rows() < end {
				check(t, w.Append(rows[w.Rows()]))
			}
		}
		resumed := func() *Writer {
			w, err := Create(path, header)
			check(t, err)
			w.groupRows = 3
			if saved.Len() > 0 {
				check(t, w.Resume(bufio.NewReader(&saved)))
			}
			saved.Reset()
			if w.Rows() < savedRows {
				r.Fatalf("resumed at row %d, though %d were saved", w.Rows(), savedRows)
			}
			return w
		}
		for range rapid.IntRange(1, 3).Draw(r, "runs") {
			w := resumed()
			savedRows = rapid.IntRange(w.Rows(), len(rows)).Draw(r, "saved")
			appendUpTo(w, savedRows)
			check(t, w.SaveState(&saved))
			appendUpTo(w, rapid.IntRange(savedRows, len(rows)).Draw(r, "written"))
			w.Discard()
			if rapid.Bool().Draw(r, "damaged") {
				kept := contentOf(t, durable.KeptPath(path))
				kept[rapid.IntRange(0, len(kept)-1).Draw(r, "flipped")]++
				cut := rapid.IntRange(len(kept)/2, len(kept)).Draw(r, "cut")
				check(t, os.WriteFile(durable.KeptPath(path), kept[:cut], 0o666))
				savedRows = 0
			}
		}
		w := resumed()
		appendUpTo(w, len(rows))
		failed, first := w.Failures()
		check(t, w.Commit())
		if !bytes.Equal(contentOf(t, path), want) || failed != 2 || first != "id 104: first" {
			r.Fatalf("got other bytes, or %d failures from %q", failed, first)
		}
	})
}

func TestAnotherJobsUnfinishedFileIsNotCommitted(t *testing.T) {
	path := fileWith(t, []byte("older"))
	var writers [2]*Writer
	for i := range writers {
		w, err := Create(path, Header{})
		check(t, err)
		check(t, w.SaveState(io.Discard))
		defer w.Discard()
		writers[i] = w
	}
	wantError(t, writers[0].Commit(), path, "was removed or replaced")
	check(t, os.Remove(durable.KeptPath(path)))
	wantOnlyOlderFile(t, path)
}

// BenchmarkFooter reports what a Writer holds for each column of each row group that it has written.
func BenchmarkFooter(b *testing.B) {
	const groups = 10000
	header, rows := example(1)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		w := newWriter("data.parquet", header, io.Discard)
		w.groupRows = 1
		before := heap()
		for range groups {
			check(b, w.Append(rows[0]))
		}
		b.ReportMetric((heap()-before)/float64(groups*len(w.chunks)), "held-B/chunk")
		check(b, w.finish())
	}
}
