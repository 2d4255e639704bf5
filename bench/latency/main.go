// Command latency times a model through the Go API, and prints one line of JSON: the median seconds of a call with one
// row, and of a row in a call with many.
package main

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"fnmflow/fnm"

	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
)

func main() {
	path := pflag.String("model", "model.arrow", "model file")
	rows := pflag.Int("rows", 64, "rows in a large call")
	duration := pflag.Duration("time", time.Second, "time spent on each figure")
	pflag.Parse()
	if err := measure(*path, *rows, *duration); err != nil {
		logrus.Fatal(err)
	}
}

func measure(path string, rows int, duration time.Duration) error {
	model, err := fnm.Load(path)
	if err != nil {
		return err
	}
	predictor, err := model.NewPredictor(fnm.Options{})
	if err != nil {
		return err
	}
	defer predictor.Close()
	figures := map[string]float64{}
	for name, rows := range map[string]int{"one_row": 1, "row_of_many": rows} {
		seconds, err := medianCall(predictor, rows, duration)
		if err != nil {
			return err
		}
		figures[name] = seconds / float64(rows)
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}

func medianCall(p *fnm.Predictor, rows int, duration time.Duration) (float64, error) {
	var inputs, outputs [][]float64
	for _, q := range p.Inputs {
		values := make([]float64, rows*q.Size())
		for i := range values {
			values[i] = rand.Float64()
		}
		inputs = append(inputs, values)
	}
	for _, q := range p.Outputs {
		outputs = append(outputs, make([]float64, rows*q.Size()))
	}
	var times []time.Duration
	for began := time.Now(); len(times) < 3 || time.Since(began) < duration; {
		start := time.Now()
		if err := p.Predict(outputs, inputs); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds(), nil
}
