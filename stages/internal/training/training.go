// Package training is what the training stages share: their flags, and the way from a data set to a model file.
package training

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/bytesize"
	"fnmflow/stages/internal/cli"
)

// Run declares the flags that every model takes, then runs the stage. The stage's own flags must point into s.
// kinds lists the kinds of model that the stage trains.
func Run(stage *cli.Stage, s *fnm.Settings, kinds ...string) {
	data := stage.Inputs("data", "data set `file` to learn from; repeat it for several")
	out := stage.Output("out", "model `file` to write")
	stage.Writes("out", cli.Model)
	f := stage.Flags
	f.StringArrayVar(&s.Inputs, "input", nil, "input `column`; repeat it for several")
	f.StringArrayVar(&s.Outputs, "output", nil, "output `column`; repeat it for several")
	stage.Require("input", "output")
	otherSolver := stage.AllowOtherSolver()
	f.IntVar(&s.Rows, "n", 0, "labelled rows to use, validation included; several files take turns (default all)")
	seed := f.Uint64("seed", 1, "seed of the choice of rows, the first weights and the batches")
	f.StringVar(&s.Recipe, "recipe", fnm.DefaultRecipe, "default, or paper for the published one; it chooses whatever below is left out")
	f.IntVar(&s.Width, "width", 0, "channels of a hidden layer")
	f.IntVar(&s.Layers, "layers", 0, "number of layers")
	f.IntVar(&s.Batch, "batch", 0, "rows in a step")
	f.IntVar(&s.Epochs, "epochs", 0, "length of training, in passes over the rows")
	f.IntVar(&s.Steps, "steps", 0, "length of training, in steps")
	seconds := f.Float64("time-limit", 0, "length of training, in `seconds`; the model records the --steps that this came to")
	device := stage.Device()
	f.Func("memory", "most memory to use, as a `size` such as 512M or 8G; rows beyond it stream from disk (default: all it may use)",
		func(text string) error {
			size, err := bytesize.Parse(text)
			s.Memory = int(size)
			return err
		})
	stage.Unrecorded("time-limit", "memory")
	f.StringVar(&s.Optimizer, "optimizer", "", "adam, soap or muon")
	f.Float64Var(&s.LearningRate, "learning-rate", 0, "highest learning rate")
	weightDecay := f.Float64("weight-decay", 0, "weight decay")
	f.StringVar(&s.Loss, "loss", "", "relative or squared")
	f.StringVar(&s.Norm, "norm", "", "norm of a field's error: l2, h1, or another Lp norm from l1 to l6")
	validation := f.Float64("validation", 0, "`fraction` of the rows held out to choose the best weights")
	f.StringVar(&s.VectorScaling, "vector-scaling", "", "standard, or prior to weight parameters by the size of their modes")

	stage.Run(func(ctx context.Context) error {
		if longest := 1e9; !(*seconds >= 0 && *seconds <= longest) {
			return cli.Usagef("--time-limit must be from 0 to %g seconds, not %g", longest, *seconds)
		}
		if s.Seed = int64(*seed); s.Seed < 0 {
			return cli.Usagef("--seed is %d; a model file holds one of at most %d", *seed, math.MaxInt64)
		}
		s.Threads, s.TimeLimit = stage.Threads(), time.Duration(math.Ceil(*seconds*float64(time.Second)))
		s.Device = *device
		s.Progress = func(steps int) func(int) { return stage.Progress("training", steps) }
		s.AllowOtherSolver = *otherSolver
		if f.Changed("weight-decay") {
			s.WeightDecay = weightDecay
		}
		if f.Changed("validation") {
			s.Validation = validation
		}
		if !slices.Contains(kinds, s.Kind) {
			return cli.Usagef("unknown kind %q; the choices are %s", s.Kind, strings.Join(kinds, ", "))
		}
		if err := refuseZeros(f); err != nil {
			return err
		}
		if err := s.Validate(); err != nil {
			return cli.Usagef("%v", err)
		}
		if s.Memory == 0 {
			s.Memory = fnm.AvailableMemory()
			s.Jobs, _ = strconv.Atoi(os.Getenv("FNMFLOW_JOBS")) // as Make sets it
		}
		s.Scratch, s.Budgeted = filepath.Dir(*out), fnm.LimitHeap
		fnm.LimitHeap(s.Memory)
		return train(ctx, stage, *s, *data, *out)
	})
}

// refuseZeros returns an error for a flag that is given as 0, where the settings would take that as left out.
func refuseZeros(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if f.Value.String() == "0" && !slices.Contains([]string{"seed", "threads", "weight-decay", "validation"}, f.Name) {
			err = cli.Usagef("--%s must be above 0; leave it out for the default", f.Name)
		}
	})
	return err
}

func train(ctx context.Context, stage *cli.Stage, s fnm.Settings, dataPaths []string, modelPath string) error {
	var data []*artifacts.Dataset
	for _, path := range dataPaths {
		file, err := artifacts.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		data = append(data, file)
	}
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	// The provenance cannot tell a weight decay or a validation of 0 from one that is left to the recipe.
	s.Checkpoint = stage.Checkpoint(modelPath, s.TimeLimit, s.WeightDecay == nil, s.Validation == nil)
	model, timing, err := fnm.Train(ctx, data[0], s, data[1:]...)
	if err != nil {
		return err
	}
	// What the recipe chose is no setting, and a time limit stands for the steps that it came to.
	for name := range provenance.Settings {
		if flag := stage.Flags.Lookup(name); !flag.Changed && (flag.DefValue == "0" || flag.DefValue == "") {
			delete(provenance.Settings, name)
		}
	}
	if s.TimeLimit > 0 {
		provenance.Settings["steps"] = strconv.Itoa(model.Training.Steps)
	}
	if err := model.Save(modelPath, provenance); err != nil {
		return err
	}
	s.Checkpoint.Remove()
	return stage.WriteTiming(modelPath, timing)
}
