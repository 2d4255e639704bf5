// Package training is what the training stages share: their flags, and the way from a data set to a model file.
package training

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/meshmodel"
	"fnmflow/internal/bytesize"
	"fnmflow/stages/internal/cli"
)

// Main runs the stage that trains some families of model. The description and the example are for its help.
func Main(name, description, example string) {
	Run(cli.New(name, description, example), Hooks{Families: name})
}

// Hooks are what a stage adds to training. Only Families is needed.
type Hooks struct {
	// Families is the stage's name in the families that it trains.
	Families string
	// Open opens the data, and may complete the settings. --input may then be left out.
	Open func(ctx context.Context, s *fnm.Settings, paths []string, out string) ([]*artifacts.Dataset, error)
	// Done is shown the model once it is saved.
	Done func(m *fnm.Model) error
}

// Run is Main for a stage that has flags and hooks of its own.
func Run(stage *cli.Stage, hooks Hooks) {
	s := &fnm.Settings{}
	data := stage.Inputs("data", "data set `file` to learn from; repeat it for several")
	out := stage.Output("out", "model `file` to write")
	stage.Writes("out", cli.Model)
	f := stage.Flags
	f.StringArrayVar(&s.Inputs, "input", nil, "input `column`; repeat it for several")
	f.StringArrayVar(&s.Outputs, "output", nil, "output `column`; repeat it for several")
	if hooks.Open == nil {
		stage.Require("input")
		hooks.Open = openDataSets
	}
	stage.Require("output")
	otherSolver := stage.AllowOtherSolver()
	f.IntVar(&s.Rows, "n", 0, "labelled rows to use, validation included; several files take turns (default all)")
	seed := f.Uint64("seed", 1, "seed of the choice of rows, the first weights and the batches")
	family := declareFamilies(f, fnm.FamiliesOf(hooks.Families))
	device := stage.Device()
	f.Func("memory",
		"most memory to use, as a `size` such as 512M or 8G; rows beyond it stream from disk (default: all it may use)",
		func(text string) error {
			size, err := bytesize.Parse(text)
			s.Memory = int(size)
			return err
		})
	stage.Unrecorded("time-limit", "memory")

	stage.Run(func(ctx context.Context) (err error) {
		if *seed > math.MaxInt64 {
			return cli.Usagef("--seed is %d; a model file holds one of at most %d", *seed, math.MaxInt64)
		}
		if f.Changed("n") && s.Rows < 1 {
			return cli.Usagef("--n must be above 0; leave it out for all rows")
		}
		s.Seed, s.Threads, s.Device, s.AllowOtherSolver = int64(*seed), stage.Threads(), *device, *otherSolver
		s.Progress = func(steps int) func(int) { return stage.Progress("training", steps) }
		s.Kind, s.Options, err = family()
		if err != nil {
			return cli.Usagef("%v", err)
		}
		if s.Memory == 0 {
			s.Memory = fnm.AvailableMemory()
			s.Jobs, _ = strconv.Atoi(os.Getenv("FNMFLOW_JOBS")) // as Make sets it
		}
		s.Scratch, s.Budgeted = filepath.Dir(*out), fnm.LimitHeap
		fnm.LimitHeap(s.Memory)
		files, err := hooks.Open(ctx, s, *data, *out)
		for _, file := range slices.Concat(files, s.Coarse) {
			defer file.Close()
		}
		if err != nil {
			return err
		}
		return train(ctx, stage, *s, files, *out, hooks.Done)
	})
}

func openDataSets(_ context.Context, s *fnm.Settings, paths []string, _ string) (data []*artifacts.Dataset, err error) {
	if err := s.Validate(); err != nil {
		return nil, cli.Usagef("%v", err)
	}
	for _, path := range paths {
		file, err := artifacts.OpenWithMeshes(path)
		if err != nil {
			return data, err
		}
		data = append(data, file)
	}
	return data, nil
}

func train(
	ctx context.Context, stage *cli.Stage, s fnm.Settings, data []*artifacts.Dataset, modelPath string,
	done func(*fnm.Model) error,
) error {
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	// The provenance cannot tell a weight decay or a validation of 0 from one that is left to the recipe.
	s.Checkpoint = stage.Checkpoint(modelPath, s.Options)
	fit := fnm.Train
	if meshmodel.Serves(data[0], s) {
		fit = meshmodel.Train
	}
	model, timing, err := fit(ctx, data[0], s, data[1:]...)
	if err != nil {
		return err
	}
	// What the recipe chose is no setting, and a time limit stands for the steps that it came to.
	for name := range provenance.Settings {
		if flag := stage.Flags.Lookup(name); !flag.Changed && (flag.DefValue == "0" || flag.DefValue == "") {
			delete(provenance.Settings, name)
		}
	}
	if s.Options["time-limit"] != "" {
		provenance.Settings["steps"] = strconv.Itoa(model.Training.Steps)
	}
	if err := model.Save(modelPath, provenance); err != nil {
		return err
	}
	s.Checkpoint.Remove()
	if err := stage.WriteTiming(modelPath, timing); err != nil || done == nil {
		return err
	}
	return done(model)
}
