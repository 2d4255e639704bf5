package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

// Runs is a folder with a folder for each run. That is named by a hash of the solver and the sample, so no result can
// be taken for another's. Goroutines may share a Runs, and processes its folder: each run has a lock.
type Runs struct {
	solver                 *Solver
	inputs                 []quantity.Quantity
	folder                 string
	simulation, extraction *trackedStep
	reading                string
	signals                *signalDetector
	codes                  *codeWatches
}

// An Outcome says how a sample fared.
type Outcome struct {
	// Failure is why there is no result, or "". LastLogLine goes with it.
	Failure, LastLogLine string
	// Reused tells that the simulation was there already. Time is that of the run that made it.
	Reused bool
	Time   time.Duration
}

// Open creates the folder if need be. The inputs must have passed Check. Call Finish after the last Solve.
func (s *Solver) Open(folder string, inputs []quantity.Quantity) (r *Runs, err error) {
	r = &Runs{solver: s, inputs: inputs, folder: folder, codes: newCodeWatches(s.Outputs(), s.watched())}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	if r.simulation, err = s.track(s.simulation, folder); err != nil {
		return nil, err
	}
	if r.extraction, err = s.track(s.extraction, folder); err != nil {
		return nil, err
	}
	r.reading = s.reading(r.extraction.identity)
	r.signals, err = startSignalDetector()
	return r, err
}

func (s *Solver) checkInputs(inputs []quantity.Quantity) error {
	results := s.Columns()
	for _, q := range asGiven(inputs) {
		file, own := s.sharedFile(), s.hasOwnFile(q.Shape())
		if own {
			file = q.Name + "." + s.format
		}
		switch {
		case q.IsOnMesh():
			return fmt.Errorf("%s: the parameter %q lies on a mesh, which cannot be passed to a solver", s.path, q.Name)
		case q.Choices != nil:
			return fmt.Errorf("%s: the choice %q lies in the vector %q, and a solver gets only numbers there; "+
				"give it a column of its own", s.path, q.Choices[0], q.Name)
		case slices.Contains(results, q.Name):
			return fmt.Errorf("%s: the result %q has the name of a parameter; rename one", s.path, q.Name)
		case own && (!declare.IsName(q.Name) || file == s.sharedFile()):
			return fmt.Errorf("%s: the parameter %q cannot give its name to a file; rename it, or pass "+
				"parameters as json", s.path, q.Name)
		case slices.Contains(s.Files, file):
			return fmt.Errorf("%s: %s is among the files, and is also where the parameters go; remove it there",
				s.path, file)
		}
	}
	for _, st := range s.steps() {
		if _, err := st.programs(); err != nil {
			return err
		}
		for _, c := range st.commands {
			if err := c.check(inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

// Folder returns the path that Open was given.
func (r *Runs) Folder() string { return r.folder }

// Identity returns a hash of the commands of both steps, and of the files that they use.
func (r *Runs) Identity() string {
	return fmt.Sprintf("%016x", r.simulation.identity+3*r.extraction.identity) // 3, so that the order counts
}

// Name returns the name of a sample's folder.
func (r *Runs) Name(sample Sample) string {
	values := artifacts.SampleHash([]string{""}, [][]float64{sample.Values})
	key := fmt.Appendf(nil, "%016x %x", r.simulation.identity, values)
	for _, q := range r.inputs {
		key = fmt.Appendf(key, " %q %v", q.Name, q.Shape())
		if exact, ok := sample.Integers[q.Name]; ok {
			key = fmt.Append(key, exact)
		}
		if q.Choices != nil {
			key = fmt.Appendf(key, " %q", q.Labels)
		}
	}
	return fmt.Sprintf("%016x", xxh3.Hash(key))
}

// Link makes the link id-N lead to the folder of the given Name.
func (r *Runs) Link(id int64, name string) {
	// The links are a convenience, which a file system may not offer.
	link := filepath.Join(r.folder, fmt.Sprint("id-", id))
	_ = os.Remove(link)
	_ = os.Symlink(name, link)
}

// Solve runs the commands on a sample, unless its folder holds a good result. An error is no fault of the sample's.
func (r *Runs) Solve(ctx context.Context, sample Sample) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	folder := filepath.Join(r.folder, r.Name(sample))
	if earlier, ok := r.reuse(folder); ok {
		return earlier, nil
	}
	lock, err := durable.AwaitLock(ctx, durable.LockPath(folder))
	if err != nil {
		return Outcome{}, fmt.Errorf("%s: %w", r.folder, cmp.Or(ctx.Err(), err))
	}
	defer lock.Release()
	if earlier, ok := r.reuse(folder); ok { // another job has just solved it
		return earlier, nil
	}
	return (&run{Runs: r, folder: folder, parameters: split(r.inputs, sample), lock: lock}).solve(ctx)
}

func (r *Runs) reuse(folder string) (Outcome, bool) {
	record := readCompletion(folder)
	if record == nil || !record.WasRead || !r.simulation.isCurrent(record.Mentioned) || !r.isExtracted(record, folder) {
		return Outcome{}, false
	}
	return Outcome{Reused: true, Time: record.took()}, r.checkResults(folder) == nil
}

// isExtracted reports whether the result files in folder are those that the present extraction, or none, has left.
func (r *Runs) isExtracted(record *completion, folder string) bool {
	hasLeftovers := r.extraction.identity == 0 && record.Simulated != nil
	return record.Extraction.Identity == r.extraction.identity && !hasLeftovers &&
		r.extraction.isCurrent(record.Extraction.Mentioned) && record.hasItsResults(folder)
}

// checkResults returns why the results in folder are of no use, or else notes them in the search for failure codes.
func (r *Runs) checkResults(folder string) error {
	results := quantity.NewSamples(r.solver.Outputs())
	if err := r.solver.readResults(results, folder); err != nil {
		return err
	}
	r.codes.add(folder, results)
	return nil
}

// Finish ends the solving. It returns an error if a signal may have cut runs short, which are then repeated next time.
func (r *Runs) Finish(ctx context.Context) error {
	if ctx.Err() == nil {
		r.warnOfNewFiles()
	}
	return r.signals.stop(ctx)
}

// Read gives dst the results of the solved run of that Name, as a problem.Func does.
func (r *Runs) Read(dst [][]float64, name string) error {
	folder := filepath.Join(r.folder, name)
	err := r.solver.readResults(dst, folder)
	if record := readCompletion(folder); record == nil || record.Extraction.Identity != r.extraction.identity {
		return errors.New("another job has replaced the results; give each solver file its own --work")
	}
	return err
}
