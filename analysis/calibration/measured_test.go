package calibration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/table"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// ramp is the voltage v(t) = x[0] + x[1]·t for t from 0 to 2, and a model of it.
func ramp(t *testing.T) (problem, *response.Surrogate) {
	prior, axis := normal(2, 0, 1), quantity.UniformAxis("t", 9, 0, 2)
	v := quantity.Quantity{Name: "v", Axes: []quantity.Axis{axis}, Units: []string{"V"}}
	p := problem{
		artifacts.Header{Priors: []quantity.Prior{prior}, Columns: artifacts.ColumnsOf(prior.Quantity(), v)},
		func(x []float64) [][]float64 {
			var y []float64
			for _, time := range axis.Coordinates {
				y = append(y, x[0]+x[1]*time)
			}
			return [][]float64{x, y}
		},
	}
	settings := fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"x"}, Outputs: []string{"v"}, Rows: 30}
	return p, p.train(t, settings)
}

func read(t *testing.T, s *response.Surrogate, texts ...string) ([]Measurement, *response.Surrogate, error) {
	var paths []string
	for _, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), "measured.csv"))
		must(t, os.WriteFile(paths[len(paths)-1], []byte(text), 0o600))
	}
	s, err := s.Keeping(nil) // without the formulas of earlier tables
	must(t, err)
	return ReadMeasurements(t.Context(), paths, table.Options{}, s)
}

func TestTablesOfACurve(t *testing.T) {
	_, s := ramp(t)
	for _, text := range []string{
		"observable,value\nv@0.1,1.5\nv@1.3,2.5\n",
		"t,v\n0.1,1.5\n1.3,2.5\n",
		"v@0.1,v@1.3\n1.5,2.5\n",
		"v (V);Time (s);Operator\n1,5;0,1;A\n2,5;1,3;B\n",
		"Second,CH1\n0.1,1.5\n1.3,2.5\n",
		"CH1 [V],TIME\n1.5,0.1\n2.5,1.3\n",
		"t,v\n-0.1,7\n0.1,1.5\n0.7,\n1.3,2.5\n", // with a reading before the start, and a gap
	} {
		got, kept, err := read(t, s, text)
		if err != nil || len(got) != 2 {
			t.Errorf("%q gives %v, %v", text, got, err)
			continue
		}
		times := kept.Observables[0].Axes[0].Coordinates // as a curve, these read as the place
		for i, want := range [][2]float64{{0.1, 1.5}, {1.3, 2.5}} {
			if m := got[i]; !expect.Near(m.read(times), want[0], 1e-6) || m.Value != want[1] || m.Unit != "V" {
				t.Errorf("%q gives %g at %+v", text, m.Value, m.Sensor)
			}
		}
	}
	for text, want := range map[string]string{
		"t,v (mV)\n0.1,1500\n":                 `"v (mV)" is in "mV" here, and in "V" in the model`,
		"t,v\n0,1\n100,1.5\n1300,2.5\n":        "2 of the 3 readings of v cannot be used",
		"observable,value\nv@0.1,1\nv@7,2\n":   "line 3: ",
		"observable,value\nw@0.1,1\n":          "line 2: ",
		"t,v,noise\n0.1,1.5,-1\n":              "line 2: the noise is -1",
		"v\n1.5\n2.5\n":                        `has no column "t"`,
		"t,v,x[0]\n0.1,1.5,3\n":                `"x[0]" is a parameter`,
		"Second,CH1,CH2\n0.1,1.5,3\n1,2.5,4\n": "nor one that the model predicts",
	} {
		if _, _, err := read(t, s, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// A curve, a formula of it and a parameter are each a row of a linear regression.
func TestFilesOfReadingsGiveTheClosedForm(t *testing.T) {
	const n, noise = 40, 0.2
	p, s := ramp(t)
	a, curve, draw := mat.NewDense(n+2, 2, nil), "t,v,noise\n", normals(1, noise)
	var rows []Measurement
	for i := range n {
		time := float64(i) / 21
		a.SetRow(i, []float64{1, time})
		rows = append(rows, readingOf(i, 0.7-time+draw(), noise))
		curve += fmt.Sprintf("%v,%v,%v\n", time, rows[i].Value, noise)
	}
	a.SetRow(n, []float64{2, 2})
	a.SetRow(n+1, []float64{0, 1})
	rows = append(rows, readingOf(n, -0.55, 0.05), readingOf(n+1, -0.95, 0.04))
	readings, s, err := read(t, s, curve, "observable,value,noise\nintegral(v),-0.55,0.05\nx[1],-0.95,0.04\n")
	must(t, err)
	job := p.job(t, s, readings)
	job.Chains = 4
	got := run(t, job)
	mean, covariance := closedForm(a, normal(2, 0, 1), rows, make([]float64, n+2), mat.NewSymDense(n+2, nil))
	expectMoments(t, got, mean, covariance)
	c := got.Curves[0]
	for i, time := range c.Places {
		if !expect.Near(c.Fitted[i], mean[0]+mean[1]*time, 0.01) || !expect.Near(c.Measured[i], rows[i].Value, 1e-12) {
			t.Errorf("at %g, the curve has %g fitted as %g", time, c.Measured[i], c.Fitted[i])
		}
	}
	if len(c.Places) != n || c.Along != "t" || c.Unit != "V" || len(got.Fits) != 2 {
		t.Errorf("got %d readings along %q in %q, and the fits %v", len(c.Places), c.Along, c.Unit, got.Fits)
	}
}
