package train

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/artifacts"
)

// spilled returns the data with its rows on disk.
func spilled(t *testing.T, data Data, memory int) Data {
	scratch, err := artifacts.NewScratch(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(scratch.Close)
	x, y := data.Inputs[0], data.Outputs[0]
	for row := range len(x.Numbers) / x.Size() {
		err = errors.Join(err, scratch.Append(x.Numbers[row*x.Size():][:x.Size()]), scratch.Append(y.Numbers[row*y.Size():][:y.Size()]))
	}
	if err := errors.Join(err, scratch.Flush()); err != nil {
		t.Fatal(err)
	}
	x.Numbers, y.Numbers, y.Start = nil, nil, x.Size()
	data.Inputs, data.Outputs, data.Spill = []Column{x}, []Column{y}, &Spill{scratch, x.Size() + y.Size(), memory}
	return data
}

func TestAStreamGivesTheRowsThatAreDealt(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		width := rapid.SampledFrom([]int{1, 5, 300, gapNumbers + 1, readNumbers + 1}).Draw(r, "width")
		rows := rapid.IntRange(1, min(3000, 100_000/width)).Draw(r, "rows")
		batch := make([]int32, rapid.IntRange(1, min(rows, 9)).Draw(r, "batch"))
		data := Data{Inputs: noise(shaped(width)[0], rows), Outputs: noise(shaped(1)[0], rows)}
		for row := range int32(rows) {
			data.Training = append(data.Training, row)
		}
		memory := LeastSpillMemory(width+1, len(batch)) + rapid.IntRange(0, 1<<16).Draw(r, "spare")
		s, _ := spilled(t, data, memory).Spill.newStreams(len(batch), rows)
		order := newShuffler(data.Training, 1)
		for range 2*rows/len(batch) + 1 {
			order.deal(batch)
			got, err := s.fetch(t.Context(), batch, order.upcoming())
			for i, row := range batch {
				if err != nil || !slices.Equal(got[i*(width+1):][:width], data.Inputs[0].Numbers[int(row)*width:][:width]) {
					r.Fatalf("row %d is wrong: %v", row, err)
				}
			}
		}
	})
}

func TestStreamingAndStoppingChangeNothing(t *testing.T) {
	const steps = 200
	data, o := contradicted(), Optimizer{Method: SOAP, LearningRate: 0.01}
	want, err := newTrainer(t, data, o).Run(t.Context(), steps, ignore)
	if err != nil {
		t.Fatal(err)
	}
	data, output := spilled(t, data, 1<<20), filepath.Join(t.TempDir(), "model")
	var got Result
	for _, stop := range []int{3, 10, 11, 97, steps, steps + 1} {
		trainer := newTrainer(t, data, o)
		_, done, err := trainer.Resume(artifacts.NewCheckpoint(output, func() (string, error) { return "", nil }))
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		got, err = trainer.Run(ctx, steps, func(float64) {
			if done++; done == stop {
				cancel()
			}
		})
		if cancel(); errors.Is(err, context.Canceled) != (stop <= steps) {
			t.Fatalf("stopping after step %d: %v", stop, err)
		}
	}
	if !reflect.DeepEqual(got.Weights, want.Weights) || got.ValidationLoss != want.ValidationLoss {
		t.Errorf("the result is %v, want %v", got, want)
	}
}
