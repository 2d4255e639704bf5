package artifacts

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"fnmflow/quantity"
)

func exampleModel(seed uint64) *Model {
	header, _ := example(0)
	random := rand.New(rand.NewPCG(seed, 0))
	m := &Model{
		Kind:    "mlp",
		Inputs:  []quantity.Quantity{header.Columns[0].Quantity},
		Outputs: []quantity.Quantity{header.Columns[1].Quantity},
		Priors:  header.Priors, Observables: header.Observables, Provenance: header.Provenance,
		Spec: json.RawMessage(`{"width":4}`), TrainingRows: []uint64{random.Uint64(), random.Uint64()},
	}
	for _, name := range []string{"weights", "bias", "scale"} {
		a, narrow := Array{Name: name, Shape: []int{1 + random.IntN(5), 1 + random.IntN(5)}}, random.IntN(2) == 0
		for range a.Shape[0] * a.Shape[1] {
			if narrow {
				a.Float32 = append(a.Float32, random.Float32())
			} else {
				a.Float64 = append(a.Float64, random.Float64())
			}
		}
		m.Arrays = append(m.Arrays, a)
	}
	return m
}

func writeModel(t testing.TB, m *Model) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.arrow")
	check(t, WriteModel(path, m))
	return path
}

func TestRandomModelsRoundTripAndBytesRepeat(t *testing.T) {
	for seed := range uint64(20) {
		want := exampleModel(seed)
		path := writeModel(t, want)
		got, err := ReadModel(path)
		check(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: read %+v, want %+v", seed, got, want)
		}
		if !bytes.Equal(contentOf(t, path), contentOf(t, writeModel(t, got))) {
			t.Fatalf("seed %d: writing what was read gives other bytes", seed)
		}
	}
}

func TestModelWithoutWeightsOrRows(t *testing.T) {
	m, err := ReadModel(writeModel(t, &Model{Kind: "mean", Arrays: []Array{{Name: "none", Shape: []int{0}}}}))
	check(t, err)
	if a, err := m.Array("none"); err != nil || a.Len() != 0 || len(m.TrainingRows) != 0 {
		t.Errorf("read %+v, %v", m, err)
	}
	if _, err := m.Array("w"); err == nil || err.Error() != `the model has no array "w"; it has none` {
		t.Errorf("got the error %v for a missing array", err)
	}
}

func TestWriteModelRefusesBadArrays(t *testing.T) {
	path, one := filepath.Join(t.TempDir(), "model.arrow"), []float32{1}
	for text, arrays := range map[string][]Array{
		`name "w" is used twice`:                   {{Name: "w", Float32: one}, {Name: "w", Float32: one}},
		"both float32 and float64":                 {{Name: "w", Float32: one, Float64: []float64{1}}},
		"1 values, which do not fit its shape [2]": {{Name: "w", Shape: []int{2}, Float32: one}},
	} {
		wantError(t, WriteModel(path, &Model{Arrays: arrays}), path, text)
	}
}

// BenchmarkModel writes and reads 100 MB of weights.
func BenchmarkModel(b *testing.B) {
	m := &Model{Arrays: []Array{{Name: "w", Shape: []int{25e6}, Float32: make([]float32, 25e6)}}}
	path := writeModel(b, m)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			check(b, WriteModel(path, m))
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, err := ReadModel(path)
			check(b, err)
		}
	})
}
