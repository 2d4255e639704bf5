package prediction

import (
	"slices"
	"testing"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// A doubler multiplies its numbers by 2, and counts the batches of the runners that are still open.
type doubler struct {
	model.Fitted
	task    model.Task
	batches *int
}

func (d doubler) Start(model.Request) (*model.Runner, error) {
	runner := (&model.Base{Task: d.task}).NewRunner(func(b model.Batch, _ []model.Report) error {
		for i, x := range b.Inputs[0] {
			b.Outputs[0][i] = 2 * x
			if b.DInputs != nil {
				b.DInputs[0][i] = 2 * b.DOutputs[0][i]
			}
		}
		return nil
	})
	own, newBatch := 0, runner.NewBatch
	runner.NewBatch = func(rows int, gradient bool) (model.Batch, error) {
		own++
		*d.batches++
		return newBatch(rows, gradient)
	}
	runner.Close = func() { *d.batches -= own }
	return runner, nil
}

func TestAPredictorKeepsFewBatches(t *testing.T) {
	task := model.Task{Inputs: []quantity.Quantity{{Name: "x"}}, Outputs: []quantity.Quantity{{Name: "y"}}}
	d := doubler{task: task, batches: new(int)}
	u := units.New(task.Inputs, task.Outputs, nil)
	for _, c := range slices.Concat(u.Inputs, u.Outputs) {
		c.Scaling = train.Unscaled(c.Quantity)
	}
	p, err := New(task, d, model.Request{Units: u})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for rows := 1; rows < 100; rows++ {
		column := func(value float64) [][]float64 { return [][]float64{slices.Repeat([]float64{value}, rows)} }
		y, dx := column(0), column(0)
		if err := p.Predict(y, column(3)); err != nil || !slices.Equal(y[0], column(6)[0]) {
			t.Fatalf("%d rows give %v, %v; want 6", rows, y, err)
		}
		if err := p.Gradient(dx, column(1), column(3)); err != nil || !slices.Equal(dx[0], column(2)[0]) {
			t.Fatalf("%d rows have the gradient %v, %v; want 2", rows, dx, err)
		}
		if *d.batches > maxBatches {
			t.Fatalf("it holds %d batches after %d rows", *d.batches, rows)
		}
	}
}
