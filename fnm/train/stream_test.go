package train

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/internal/durable"
)

// spilled returns the data with its rows on disk.
func spilled(t testing.TB, data Data) Data {
	scratch, err := durable.NewScratch(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(scratch.Close)
	x, y := data.Inputs[0], data.Outputs[0]
	for row := range len(x.Numbers) / x.Size() {
		err = errors.Join(err, scratch.Append(x.Numbers[row*x.Size():][:x.Size()]))
		err = errors.Join(err, scratch.Append(y.Numbers[row*y.Size():][:y.Size()]))
	}
	if err := errors.Join(err, scratch.Flush()); err != nil {
		t.Fatal(err)
	}
	x.Numbers, y.Numbers, y.Start = nil, nil, x.Size()
	data.Inputs, data.Outputs, data.Spill = []Column{x}, []Column{y}, &Spill{scratch, x.Size() + y.Size()}
	return data
}

func TestAStreamGivesTheRowsThatAreDrawn(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		width := rapid.SampledFrom([]int{1, 5, 300, shortRow - 2, shortRow}).Draw(r, "width")
		rows := rapid.IntRange(1, 100_000/width).Draw(r, "rows")
		all := make([]int32, rows+rapid.IntRange(0, 200).Draw(r, "validation rows"))
		batch := make([]int32, rapid.IntRange(1, min(rows, 9)).Draw(r, "batch"))
		for row := range all {
			all[row] = int32(row)
		}
		newShuffler(nil, 2).rng.Shuffle(len(all), reflect.Swapper(all))
		data := Data{Inputs: noise(shaped(width)[0], len(all)), Outputs: noise(shaped(1)[0], len(all))}
		training, validation := spilled(t, data).Spill.newStreams(len(batch), rows, len(all)-rows)
		check := func(s stream, batch, upcoming []int32) {
			got, err := s.fetch(t.Context(), batch, upcoming)
			for i, row := range batch {
				want := data.Inputs[0].Numbers[int(row)*width:][:width]
				if err != nil || !slices.Equal(got[i*(width+1):][:width], want) {
					r.Fatalf("row %d is wrong: %v", row, err)
				}
			}
		}
		order := newShuffler(all[:rows], 1)
		for range 6 {
			for range rows/len(batch)/2 + 1 {
				order.draw(batch)
				check(training, batch, order.upcoming())
			}
			for left := all[rows:]; len(left) > 0; left = left[min(len(left), len(batch)):] {
				check(validation, left[:min(len(left), len(batch))], left[min(len(left), len(batch)):])
			}
			check(validation, batch, nil)
		}
	})
}

// With the spill's own rows overwritten, any further pass or single read would give zeros.
func TestShortRowsArePartitionedOnceForAnOrder(t *testing.T) {
	const rows, batch = 50_000, 10
	data := Data{Inputs: noise(shaped(3)[0], rows), Outputs: noise(shaped(1)[0], rows)}
	spill, order := spilled(t, data).Spill, make([]int32, rows)
	for i := range order {
		order[i] = int32(i * 7919 % rows)
	}
	s, _ := spill.newStreams(batch, rows, 0)
	for pass := range 2 {
		for first := 0; first < rows; first += batch {
			got, err := s.fetch(t.Context(), order[first:first+batch], order[first+batch:])
			if first == 0 {
				err = errors.Join(err, spill.WriteAt(make([]float32, 4*rows), 0))
			} else if want := data.Inputs[0].Numbers[3*order[first]]; got[0] != want {
				t.Fatalf("pass %d: place %d holds %g, want %g", pass, first, got[0], want)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestStreamingAndStoppingChangeNothing(t *testing.T) {
	const steps = 200
	data, o := contradicted(), Optimizer{Method: SOAP, LearningRate: 0.01}
	want, err := newTrainer(t, data, o).Run(t.Context(), steps, ignore)
	if err != nil {
		t.Fatal(err)
	}
	data, output := spilled(t, data), filepath.Join(t.TempDir(), "model")
	var got Result
	for _, stop := range []int{3, 10, 11, 97, steps, steps + 1} {
		trainer := newTrainer(t, data, o)
		_, done, err := trainer.Resume(durable.NewCheckpoint(output, func() (string, error) { return "", nil }))
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		got, err = trainer.Run(ctx, steps, func(float64) {
			if done++; done == stop {
				cancel()
			}
		})
		cancel()
		if errors.Is(err, context.Canceled) != (stop <= steps) {
			t.Fatalf("stopping after step %d: %v", stop, err)
		}
	}
	if !reflect.DeepEqual(got.Weights, want.Weights) || got.ValidationLoss != want.ValidationLoss {
		t.Errorf("the result is %v, want %v", got, want)
	}
}

// BenchmarkShortRows times an epoch of rows of 12 numbers, from the system's cache, by each kind of stream.
func BenchmarkShortRows(b *testing.B) {
	const rows, batch = 200_000, 100
	spill := spilled(b, Data{Inputs: noise(shaped(11)[0], rows), Outputs: noise(shaped(1)[0], rows)}).Spill
	buckets, _ := spill.newStreams(batch, rows, 0)
	for name, s := range map[string]stream{"buckets": buckets, "rows": newRowStream(spill, batch)} {
		b.Run(name, func(b *testing.B) {
			order, drawn := newShuffler(make([]int32, rows), 1), make([]int32, batch)
			for row := range order.rows {
				order.rows[row] = int32(row)
			}
			for b.Loop() {
				for range rows / batch {
					order.draw(drawn)
					if _, err := s.fetch(b.Context(), drawn, order.upcoming()); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
