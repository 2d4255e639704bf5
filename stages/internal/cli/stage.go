// Package cli is what all stages share: flags, help, logging, progress, signals, exit codes, provenance and timing.
//
//	func main() {
//		stage := cli.New("solve-x", "Solves x for each row of a parameter file.",
//			"solve-x --params p.parquet --out d.parquet")
//		params := stage.Input("params", "parameter `file`")
//		out := stage.Output("out", "data set `file` to write")
//		grid := stage.Flags.Int("grid", 33, "points along each axis")
//		stage.Run(func(ctx context.Context) error { ... })
//	}
//
// Log with logrus's package-level functions.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// Version is the version of all stages.
const Version = "0.1.0"

const (
	exitFailed = 1
	exitUsage  = 2
)

// A Stage is one command. Declare its flags, then call Run.
type Stage struct {
	// Flags takes the stage's settings. Declare paths with Input and Output.
	Flags *pflag.FlagSet

	name, summary, example string
	required               []string
	unrecorded, repeatable map[string]bool
	formats                map[string][]Format    // by flag
	inputHashes            map[string]string      // by role
	fingerprints           map[string]string      // by path
	atStart                map[string]fs.FileInfo // by path
	paths                  []usedPath
	operands               operands
	threads                int
	help, version          bool
	started                time.Time
	terminal               *terminal
	exiting                sync.Mutex
	releases               []func() // of the claims on the outputs; guarded by exiting
}

// New returns a stage with --threads, --help and --version. Its help shows summary and the command lines in example.
func New(name, summary, example string) *Stage {
	s := &Stage{
		Flags: pflag.NewFlagSet(name, pflag.ContinueOnError),
		name:  name, summary: summary, example: example,
		unrecorded:   map[string]bool{},
		repeatable:   map[string]bool{},
		formats:      map[string][]Format{},
		inputHashes:  map[string]string{},
		fingerprints: map[string]string{},
		started:      time.Now(),
		terminal:     newTerminal(name),
	}
	s.Flags.SortFlags = false
	s.Flags.SetOutput(io.Discard)
	return s
}

// Require makes it a usage error to leave out any of the named flags.
func (s *Stage) Require(names ...string) { s.required = append(s.required, names...) }

// Repeatable lets the named flags be given more than once, as those of a list type may be.
func (s *Stage) Repeatable(names ...string) {
	for _, name := range names {
		s.repeatable[name] = true
	}
}

// setFlag refuses a second value where it would silently replace the first.
func (s *Stage) setFlag(flag *pflag.Flag, value string) error {
	_, isList := flag.Value.(pflag.SliceValue)
	if flag.Changed && !isList && !s.repeatable[flag.Name] {
		return fmt.Errorf("--%s is given twice, and takes one value", flag.Name)
	}
	return s.Flags.Set(flag.Name, value)
}

// Threads returns the number of threads to use, at least 1. Run has already limited the Go runtime to it.
func (s *Stage) Threads() int { return s.threads }

type usageError struct{ error }

// Usagef returns an error in how the command was called, for which Run exits with 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run parses the command line, claims the outputs, calls work and exits: with 0, or after one line on standard error
// with 1 (failed) or 2 (usage). SIGINT, SIGTERM and SIGHUP cancel ctx; work should then save its progress and return,
// and is cut short if it has not done so in time.
func (s *Stage) Run(work func(ctx context.Context) error) { s.exit(s.run(os.Args[1:], work)) }

func (s *Stage) exit(err error) {
	s.exiting.Lock() // for good, as the work and its deadline may both get here
	for _, release := range s.releases {
		release()
	}
	s.terminal.clearProgress()
	if err == nil {
		os.Exit(0)
	}
	line, code := strings.ReplaceAll(err.Error(), "\n", "; "), exitFailed
	if _, ok := errors.AsType[usageError](err); ok {
		line, code = fmt.Sprintf("%s (see %s --help)", line, s.name), exitUsage
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", s.name, quantity.Printable(line))
	os.Exit(code)
}

func (s *Stage) run(args []string, work func(context.Context) error) error {
	// Declared last, so that the help lists the stage's own flags first.
	s.Flags.IntVar(&s.threads, "threads", 0, "threads to use; 0 means all cores (results do not depend on it)")
	s.Flags.BoolVarP(&s.help, "help", "h", false, "show this help")
	s.Flags.BoolVar(&s.version, "version", false, "show the version")
	s.Unrecorded("threads", "help", "version")
	if err := s.Flags.ParseAll(args, s.setFlag); err != nil {
		return usageError{err}
	}
	switch {
	case s.help:
		_, err := fmt.Print(s.helpText())
		return err
	case s.version:
		_, err := fmt.Println(s.name, "(fnmflow)", Version)
		return err
	}
	if err := s.checkUsage(); err != nil {
		return err
	}
	if s.threads == 0 {
		s.threads = runtime.GOMAXPROCS(0)
	}
	runtime.GOMAXPROCS(s.threads)

	return s.perform(work)
}

// stopDeadline leaves time to clean up and exit within two seconds of a signal.
const stopDeadline = 1600 * time.Millisecond

func (s *Stage) perform(work func(context.Context) error) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // catching it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	// Never undone: make and timeout pass on a signal that the stage got too, and that must not cut its save short.
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		time.Sleep(stopDeadline)
		s.exit(fmt.Errorf("stopped in mid-step: %w", context.Cause(ctx)))
	})
	if err := s.claimOutputs(); err != nil {
		return err
	}
	s.noteInputs()
	switch err := work(ctx); {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(err, context.Canceled) && !errors.Is(err, durable.ErrNotSaved):
		return fmt.Errorf("stopped: %w", context.Cause(ctx))
	default:
		return fmt.Errorf("stopped: %w; %w", context.Cause(ctx), err)
	}
}

// maxThreads is far above any core count, and below the number of threads at which the Go runtime aborts.
const maxThreads = 4096

func (s *Stage) checkUsage() error {
	if err := s.operands.check(s.Flags.Args()); err != nil {
		return err
	}
	var missing []string
	for _, name := range s.required {
		if flag := s.Flags.Lookup(name); !flag.Changed || flag.Value.Type() == "string" && flag.Value.String() == "" {
			missing = append(missing, "--"+name)
		}
	}
	if len(missing) > 0 {
		return Usagef("missing %s", strings.Join(missing, ", "))
	}
	if s.threads < 0 || s.threads > maxThreads {
		return Usagef("--threads is %d; it must be from 1 to %d, or 0 for all cores", s.threads, maxThreads)
	}
	return nil
}

func (s *Stage) helpText() string {
	for _, name := range s.required {
		s.Flags.Lookup(name).Usage += " (required)"
	}
	// A switch needs no value, and the help reads better without pflag's reminder that it may have one.
	const optionalValue = "[=true|false]"
	flags := strings.ReplaceAll(s.Flags.FlagUsagesWrapped(120), optionalValue, strings.Repeat(" ", len(optionalValue)))
	return fmt.Sprintf("%s\n\nUsage:\n  %s [flags]%s\n\nExample:\n  %s\n\nFlags:\n%s", s.summary, s.name,
		s.operands.synopsis(), strings.ReplaceAll(s.example, "\n", "\n  "), flags)
}
