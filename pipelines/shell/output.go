package shell

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// patience is how long a program may take before the user is told why.
const patience = 3 * time.Second

// Output runs a command in folder and returns what it prints. An error holds its complaint. If the command takes long,
// as sbatch does when it sleeps on a full queue, the complaint so far is logged.
func Output(ctx context.Context, folder string, environment []string, input string, command ...string) (string, error) {
	var complaint sharedText
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir, process.Env = folder, environment
	process.Stdin, process.Stderr = strings.NewReader(input), &complaint
	notice := time.AfterFunc(patience, func() {
		logrus.Warnf("waiting for %s: %s", command[0], cmp.Or(complaint.String(), "it has not answered yet"))
	})
	defer notice.Stop()
	output, err := process.Output()
	if err != nil && complaint.String() != "" {
		err = fmt.Errorf("%s (%w)", complaint.String(), err)
	}
	return string(output), err
}

// sharedText may be read while it is being written.
type sharedText struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.TrimSpace(s.text.String())
}
