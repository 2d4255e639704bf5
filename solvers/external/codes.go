package external

import (
	"fmt"
	"strings"
	"sync"

	"fnmflow/artifacts/importer"
)

// codeWatches looks for failure codes, such as -9999, in the results of the runs that seem to have gone well.
type codeWatches struct {
	mutex    sync.Mutex
	byOutput []*importer.CodeWatch
	// seen holds the folder of each run, so that one which serves several rows counts once.
	seen map[string]bool
}

func newCodeWatches(outputs []output) *codeWatches {
	w := &codeWatches{seen: map[string]bool{}}
	for _, o := range outputs {
		w.byOutput = append(w.byOutput, importer.NewCodeWatch(o.Quantity))
	}
	return w
}

func (w *codeWatches) add(folder string, results [][]float64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.seen[folder] {
		return
	}
	w.seen[folder] = true
	for i, watch := range w.byOutput {
		watch.Add(results[i])
	}
}

// check returns an error that names the codes in all outputs.
func (w *codeWatches) check(s *Solver) error {
	var evidence string
	var advice []string
	for i, o := range s.outputs {
		codes, first := w.byOutput[i].Find()
		if codes == nil || o.allTrue {
			continue
		}
		if evidence == "" {
			evidence = first
		}
		advice = append(advice, fmt.Sprintf(`"missing: [%s]" to the output %s`, strings.Join(codes, ", "), o.Name))
	}
	if advice == nil {
		return nil
	}
	return fmt.Errorf(`%s: %s; if that marks a failed run, add %s, or else "missing: none"; the runs are kept`,
		s.path, evidence, strings.Join(advice, " and "))
}
