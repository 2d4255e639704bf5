package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fnmflow/internal/durable"
	"fnmflow/stages/internal/fixture"
)

// signalled runs the stage in dir, sends it the signal, unless nil, once it is training, and returns its log.
func signalled(t *testing.T, dir string, signal os.Signal, args string) (log string) {
	t.Helper()
	cmd := exec.Command("train-fnm",
		strings.Fields("--data train.parquet --input z --output moments --width 16 "+args)...)
	cmd.Dir = dir
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		log += lines.Text() + "\n"
		if signal != nil && strings.Contains(lines.Text(), "training V2V") {
			if err := cmd.Process.Signal(signal); err != nil {
				t.Error(err)
			}
		}
	}
	if err := cmd.Wait(); (err != nil) != (signal != nil) {
		t.Fatalf("%s ended with %v after the signal %v:\n%s", args, err, signal, log)
	}
	return log
}

func TestSignalsSaveTheProgress(t *testing.T) {
	dir := t.TempDir()
	if err := fixture.Write(dir); err != nil {
		t.Fatal(err)
	}
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	const job = "--steps 3000 --out model.arrow "
	checkpoint := durable.CheckpointPath("model.arrow")

	// Another time limit is another job, although the model would not record it.
	signalled(t, dir, syscall.SIGTERM, "--time-limit 5 --out model.arrow")
	if log := signalled(t, dir, syscall.SIGINT, "--time-limit 6 --out model.arrow"); !strings.Contains(log,
		"other settings") {
		t.Errorf("another job's progress was not passed over:\n%s", log)
	}
	if err := os.WriteFile(filepath.Join(dir, checkpoint), read(checkpoint)[:1000], 0o666); err != nil {
		t.Fatal(err)
	}
	if log := signalled(t, dir, syscall.SIGTERM, job); !strings.Contains(log, "is damaged") {
		t.Errorf("damaged progress was not passed over:\n%s", log)
	}
	read(checkpoint)
	log := signalled(t, dir, syscall.SIGINT, job+"--threads 2") + signalled(t, dir, nil, job+"--threads 1 --memory 1G")
	if strings.Contains(log, "afresh") {
		t.Errorf("the job's own progress was passed over:\n%s", log)
	}
	signalled(t, dir, nil, "--steps 3000 --threads 1 --out whole.arrow")
	if !bytes.Equal(read("model.arrow"), read("whole.arrow")) {
		t.Error("the model differs from that of an unbroken run")
	}
	if _, err := os.Stat(filepath.Join(dir, checkpoint)); err == nil {
		t.Error("the checkpoint outlived the run")
	}
}

// Left out, these flags read as 0 too, but the recipe then chooses another value.
func TestAZeroIsAnotherJobThanTheDefault(t *testing.T) {
	dir := t.TempDir()
	if err := fixture.Write(dir); err != nil {
		t.Fatal(err)
	}
	const job = "--steps 100000 --out model.arrow "
	for _, zero := range []string{"--weight-decay 0", "--validation 0"} {
		signalled(t, dir, syscall.SIGTERM, job)
		if log := signalled(t, dir, syscall.SIGTERM, job+zero); !strings.Contains(log, "other settings") {
			t.Errorf("%s took up the default's progress:\n%s", zero, log)
		}
	}
}
