package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "demo", demo) }

func TestScripts(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // the tests run under nohup, which the scripts must not inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	clitest.Run(t, nil)
}

// demo is a stage that writes its provenance to --out.
func demo() {
	stage := cli.New("demo", "Writes its provenance.", "demo --data in.txt --n 3 --out out.json")
	data := stage.Input("data", "`file` to read")
	out := stage.Output("out", "`file` to write")
	stage.OptionalOutput("also", "another `file` to write")
	stage.Writes("out", cli.JSON)
	stage.Writes("also", cli.JSON)
	n := stage.Flags.Int("n", 0, "number of rows")
	stage.Flags.StringArray("input", nil, "a column")
	terminate := stage.Flags.Bool("terminate", false, "send itself SIGTERM while writing")
	stuck := stage.Flags.Bool("stuck", false, "do not return after the SIGTERM")
	hangUp := stage.Flags.Bool("hang-up", false, "send itself SIGHUP before the SIGTERM")
	replacement := stage.Flags.String("replace-by", "", "move this file over --data before asking for the provenance")
	stage.Require("n")
	stage.Unrecorded("terminate", "stuck", "hang-up", "replace-by")
	stage.Run(func(ctx context.Context) error {
		if *hangUp {
			_ = syscall.Kill(os.Getpid(), syscall.SIGHUP)
			time.Sleep(50 * time.Millisecond) // two signals that arrive together may be taken in either order
		}
		if *terminate {
			return terminateWhileWriting(ctx, *out, *stuck)
		}
		if *replacement != "" {
			_ = os.Rename(*replacement, *data)
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		advance := stage.Progress("working", *n)
		advance(1)
		logrus.WithField("rows", *n).Info("working")
		logrus.Warn("careful")
		if err := durable.WriteJSON(*out, provenance); err != nil {
			return err
		}
		return stage.WriteTiming(*out, artifacts.Timing{WorkSeconds: 0.5, Rows: *n})
	})
}

func terminateWhileWriting(ctx context.Context, path string, stuck bool) error {
	w, err := artifacts.Create(path, artifacts.Header{})
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
		return err
	}
	<-ctx.Done()
	if stuck {
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // as make passes it on
		time.Sleep(time.Hour)
	}
	return fmt.Errorf("writing: %w", ctx.Err())
}
