// Package clitest runs a stage's scripts, testdata/*.txtar, against its main function. A stage's main_test.go is:
//
//	func TestMain(m *testing.M)    { clitest.Main(m, "solve-x", main) }
//	func TestScripts(t *testing.T) { clitest.Run(t, nil) }
//
// Besides the commands of package testscript, a script has
//
//	fails CODE PROGRAM ARGS...
//
// which runs a program and checks that it exits with CODE and does not panic. Match its message with stderr.
package clitest

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Main runs the tests, with main available to scripts as the program name.
func Main(m *testing.M, name string, main func()) {
	testscript.Main(m, map[string]func(){name: main})
}

// Run runs each script in a folder of its own, which prepare, unless nil, first fills with input files.
func Run(t *testing.T, prepare func(dir string) error) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails},
		Setup: func(env *testscript.Env) error {
			if prepare == nil {
				return nil
			}
			return prepare(env.WorkDir)
		},
	})
}

func fails(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: fails CODE PROGRAM ARGS...")
	}
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("%s ended with %v, want exit status %s", args[1], err, args[0])
	}
	// A panic exits with 2, as a usage error does.
	if strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") {
		ts.Fatalf("%s panicked", args[1])
	}
}
