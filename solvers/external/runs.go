package external

import (
	"cmp"
	"context"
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
	solver   *Solver
	inputs   []quantity.Quantity
	folder   string
	identity uint64
	sources  []source
	signals  *signalDetector
	codes    *codeWatches
}

// An Outcome says how a sample fared.
type Outcome struct {
	// Failure is why there is no result, or "". LastLogLine goes with it.
	Failure, LastLogLine string
	// Reused tells that the result was there already. Time is that of the run that made it.
	Reused bool
	Time   time.Duration
}

// Open creates the folder if need be. Call Finish after the last Solve.
func (s *Solver) Open(folder string, inputs []quantity.Quantity) (r *Runs, err error) {
	if err := s.checkInputs(inputs); err != nil {
		return nil, err
	}
	r = &Runs{solver: s, inputs: inputs, folder: folder, codes: newCodeWatches(s.outputs)}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	if r.identity, r.sources, err = s.identify(folder); err != nil {
		return nil, err
	}
	r.signals, err = startSignalDetector()
	return r, err
}

func (s *Solver) checkInputs(inputs []quantity.Quantity) error {
	results := s.Columns()
	for _, q := range inputs {
		file, own := s.sharedFile(), s.hasOwnFile(q.Shape())
		if own {
			file = q.Name + "." + s.format
		}
		switch {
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
	return s.checkPlaceholders(inputs)
}

// Folder returns the path that Open was given.
func (r *Runs) Folder() string { return r.folder }

// Identity returns a hash of the command and of the files that it uses.
func (r *Runs) Identity() string { return fmt.Sprintf("%016x", r.identity) }

// Name returns the name of a sample's folder.
func (r *Runs) Name(sample Sample) string {
	key := fmt.Appendf(nil, "%s %x", r.Identity(), artifacts.SampleHash([]string{""}, [][]float64{sample.Values}))
	for _, q := range r.inputs {
		key = fmt.Appendf(key, " %q %v", q.Name, q.Shape())
		if exact, ok := sample.Integers[q.Name]; ok {
			key = fmt.Append(key, exact)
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

// Solve runs the command on a sample, unless its folder holds a good result. An error is no fault of the sample's.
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
	return r.run(ctx, folder, split(r.inputs, sample), lock)
}

func (r *Runs) reuse(folder string) (Outcome, bool) {
	took, ok := readCompletion(folder)
	return Outcome{Reused: true, Time: took}, ok && r.checkResults(folder) == nil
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

func (r *Runs) run(ctx context.Context, folder string, parameters []parameter, lock *durable.Lock) (Outcome, error) {
	if err := r.prepare(folder, parameters); err != nil {
		return Outcome{}, err
	}
	start := time.Now()
	failure, err := execute(ctx, folder, r.solver.commandFor(parameters), r.solver.timeLimit, lock.File)
	outcome := Outcome{Time: time.Since(start)}
	if err := cmp.Or(err, r.signals.checkEnd(folder), checkUnchanged(r.sources)); err != nil {
		return outcome, err
	}
	if failure == "" {
		// The record comes first, so that correcting a wrong key or shape in the solver file costs no run.
		if err := writeCompletion(folder, outcome.Time, r.solver.outputs); err != nil {
			return outcome, err
		}
		if err := r.checkResults(folder); err != nil {
			failure = err.Error()
		}
	}
	if failure == "" {
		return outcome, nil
	}
	outcome.Failure = fmt.Sprintf("%s (log: %s)", failure, filepath.Join(filepath.Base(folder), logFile))
	outcome.LastLogLine = lastLogLine(folder)
	return outcome, checkDisk(folder)
}

// Finish ends the solving. It returns an error if the outcomes are in doubt: a signal may have cut runs short, which
// are then repeated next time, or the results seem to hold failure codes.
func (r *Runs) Finish(ctx context.Context) error {
	if ctx.Err() == nil {
		r.warnOfNewFiles()
	}
	return cmp.Or(r.signals.stop(ctx), r.codes.check(r.solver))
}

// Read writes the results of the solved run of that Name to dst, which has a flat sample for each of the Outputs.
func (r *Runs) Read(dst [][]float64, name string) error {
	return r.solver.readResults(dst, filepath.Join(r.folder, name))
}

// prepare makes folder hold the solver's files and the parameters, and nothing from an earlier run.
func (r *Runs) prepare(folder string, parameters []parameter) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	for _, file := range r.solver.Files {
		if err := copyFile(filepath.Join(folder, file), r.solver.original(file)); err != nil {
			return err
		}
	}
	return r.solver.writeParameters(folder, parameters)
}
