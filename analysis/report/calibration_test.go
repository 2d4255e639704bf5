package report

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/calibration"
	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// lastParameter is the map y = x[11].
type lastParameter struct{ response.Map }

func (lastParameter) Values(y, x []float64) error         { y[0] = x[11]; return nil }
func (lastParameter) Gradient(dx, dy, _ []float64) error  { clear(dx); dx[11] = dy[0]; return nil }
func (lastParameter) Margins(_, _ []float64)              {}
func (lastParameter) AddMarginGradient(_, _, _ []float64) {}
func (lastParameter) Excess([]float64) fnm.Excess         { return fnm.Excess{} }
func (lastParameter) Close()                              {}

func TestPosteriorIsReadBackAndDescribed(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The informed parameter follows a constant in a column whose name the file wants for itself.
	space := response.NewSpace(
		quantity.Parameter{Prior: quantity.Prior{Kind: quantity.Normal, Column: "x", Dim: 11, Std: 1}},
		quantity.Parameter{Prior: quantity.Prior{Kind: quantity.Constant, Column: "chain", Dim: 1, Mean: 7}},
		quantity.Parameter{Prior: quantity.Prior{Kind: quantity.Uniform, Column: "chain", Dim: 1, High: 10}})
	sensor := &calibration.Sensor{Name: "y", Unit: "K", At: []int{0}, Weights: []float64{1}}
	p, err := calibration.Run(t.Context(), calibration.Job{
		Surrogate: &response.Surrogate{
			Space: space, Observables: []quantity.Quantity{{Name: "y"}}, Names: []string{"y"},
			NewMap: func(int) (response.Map, error) { return lastParameter{}, nil },
		},
		Measurements: []calibration.Measurement{{Sensor: sensor, Value: 3, Noise: 0.25}},
		Settings:     calibration.Defaults, Threads: 1,
		HeldOut: response.HeldOut{True: mat.NewDense(20, 1, nil), Predicted: mat.NewDense(20, 1, nil), OtherPrior: "x"},
	})
	check(err)
	path := filepath.Join(t.TempDir(), "fit.parquet")
	check(p.Write(t.Context(), path, artifacts.Provenance{Stage: "calibrate"}))
	data, err := artifacts.Open(path)
	check(err)
	defer data.Close()

	draws, err := calibration.ReadDraws(data, p.BestInformed(1))
	check(err)
	predicted, err := data.Read([]string{"predicted_y"}, nil)
	check(err)
	chains, err := data.Integers("chain_")
	check(err)
	mean := stat.Mean(draws[0], nil)
	if !expect.Near(mean, 3, 0.02) || !slices.Equal(draws[0], predicted.Values[0]) ||
		chains[999] != 1 || chains[1000] != 2 {
		t.Errorf("the draws have the mean %g, or other predictions or chains than were sampled", mean)
	}
	f, err := describePosterior(data)
	check(err)
	if row := f.Grids[0].Rows[11]; row[0].Text != "chain[1]" || row[4].Text != "2.9" || !f.Grids[1].Rows[0][4].Best ||
		f.Grids[1].Rows[0][0].Text != "y [K]" {
		t.Errorf("got the tables %v", f.Grids)
	}
	if len(f.Figures) != 4 || !strings.Contains(f.Figures[1].Caption, "8 best informed of 12") ||
		!strings.Contains(f.Paragraphs[1], `say little of "x[0]"`) ||
		!strings.Contains(f.Paragraphs[2], "another prior") {
		t.Errorf("got %d figures and %q", len(f.Figures), f.Paragraphs)
	}
}
