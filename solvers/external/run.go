package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fnmflow/internal/durable"
)

// A run is the work on one sample, while its folder is locked.
type run struct {
	*Runs
	folder     string
	parameters []parameter
	lock       *durable.Lock
	record     *completion
	// failure is why there is no result, and log that of the last step.
	failure error
	log     string
}

// solve keeps an earlier simulation if it can. One whose results cannot be read is repeated only if it is to blame: it
// gave a failure code, or it has never been read, and failed in this same way before.
func (r *run) solve(ctx context.Context) (Outcome, error) {
	r.record, r.log = readCompletion(r.folder), logFile
	if r.record != nil && r.simulation.isCurrent(r.record.Mentioned) {
		wasTried := r.record.Reading == r.reading
		needsExtraction := wasTried || !r.isExtracted(r.record, r.folder)
		if !needsExtraction || r.record.restore(r.folder) {
			if err := r.finish(ctx, needsExtraction); err != nil {
				return Outcome{}, err
			}
			_, isCode := errors.AsType[codeFailure](r.failure)
			if isToBlame := isCode || wasTried && !r.record.WasRead; !isToBlame {
				return r.outcome(Outcome{Reused: true, Time: r.record.took()})
			}
		}
	}

	if err := r.prepare(); err != nil {
		return Outcome{}, err
	}
	took, mentioned, err := r.perform(ctx, r.simulation, forgetSimulation)
	if err == nil && r.failure == nil {
		r.record = &completion{Seconds: took.Seconds(), Mentioned: mentioned}
		err = r.finish(ctx, true)
		took = r.record.took()
	}
	if err != nil {
		return Outcome{}, err
	}
	return r.outcome(Outcome{Time: took})
}

// prepare makes the folder hold the parameters, and nothing from an earlier run.
func (r *run) prepare() error {
	if err := os.RemoveAll(r.folder); err != nil {
		return err
	}
	if err := os.Mkdir(r.folder, 0o777); err != nil {
		return err
	}
	return r.solver.writeParameters(r.folder, r.parameters)
}

// perform places a step's files and runs its commands. forget undoes the record of it.
func (r *run) perform(
	ctx context.Context, st *trackedStep, forget func(folder string) error,
) (took time.Duration, mentioned map[string]string, err error) {
	if err := r.solver.place(st.step, r.folder, r.parameters); err != nil {
		return 0, nil, err
	}
	var commands [][]string
	for _, c := range st.commands {
		commands = append(commands, c.fill(r.parameters))
	}
	start := time.Now()
	failure, err := execute(ctx, filepath.Join(r.folder, st.log), commands, r.solver.timeLimit, r.lock.File)
	took, r.log, r.failure = time.Since(start), st.log, nil
	if failure != "" {
		r.failure = errors.New(failure)
	}
	mentioned, changeErr := mentionedHashes(st.mentioned)
	signalErr := r.signals.checkEnd(func() error { return forget(r.folder) })
	return took, mentioned, cmp.Or(err, signalErr, checkUnchanged(st.sources), changeErr)
}

// finish reads the results, and records the simulation whatever they are, so that correcting the solver file costs
// no simulation.
func (r *run) finish(ctx context.Context, needsExtraction bool) error {
	if needsExtraction {
		if err := r.extract(ctx); err != nil {
			return err
		}
	}
	if r.failure == nil {
		r.record.noteResults(r.folder, r.solver.outputs)
		r.failure = r.checkResults(r.folder)
	}
	r.record.Reading, r.record.WasRead = r.reading, r.record.WasRead || r.failure == nil
	return r.record.write(r.folder)
}

// extract starts from a folder that is as the simulation left it.
func (r *run) extract(ctx context.Context) (err error) {
	r.record.Extraction, r.record.Results, r.record.Reading = extractionRecord{}, nil, ""
	if r.extraction.commands == nil {
		r.record.Simulated = nil
		return nil
	}
	if r.record.Simulated == nil {
		if r.record.Simulated, err = describeFolder(r.folder); err != nil {
			return err
		}
	}
	if err := r.record.write(r.folder); err != nil {
		return err
	}
	took, mentioned, err := r.perform(ctx, r.extraction, forgetExtraction)
	if r.failure != nil {
		r.failure = fmt.Errorf("the extraction %w", r.failure)
	} else {
		r.record.Extraction = extractionRecord{r.extraction.identity, took.Seconds(), mentioned}
	}
	return err
}

// outcome adds the failure, if there is one.
func (r *run) outcome(o Outcome) (Outcome, error) {
	if r.failure == nil {
		return o, nil
	}
	if r.record != nil && r.record.Extraction.Identity != 0 && r.log == logFile && o.Reused {
		r.log = extractionLogFile // as when the extraction has just run
	}
	log := filepath.Join(r.folder, r.log)
	o.Failure = fmt.Sprintf("%v (log: %s)", r.failure, filepath.Join(filepath.Base(r.folder), r.log))
	o.LastLogLine = lastLogLine(log)
	return o, checkDisk(log)
}
