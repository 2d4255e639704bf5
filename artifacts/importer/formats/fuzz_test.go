package formats

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"fnmflow/artifacts/importer/array"
)

// fuzz changes the named samples. Whatever opens must be readable, and an error must be one line.
func fuzz(f *testing.F, names ...string) {
	f.Setenv(libraryVariable, os.DevNull) // libhdf5's parser is not ours to fuzz
	for _, name := range names {
		f.Add(sample(f, name), samples[name])
	}
	f.Fuzz(func(t *testing.T, content []byte, key string) {
		files := array.NewFiles(t.Context())
		defer files.Close()
		a, err := Source{Key: key}.read(files, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		if err != nil {
			if strings.Contains(err.Error(), "\n") && !strings.Contains(key, "\n") {
				t.Errorf("the error has several lines: %v", err)
			}
			return
		}
		if rows := min(a.Rows(), 1000/a.RowSize()); rows > 0 {
			if err := a.Read(make([]float64, rows*a.RowSize()), a.Rows()-rows); err != nil {
				t.Errorf("an array that opened cannot be read: %v", err)
			}
		}
	})
}

func FuzzNumPy(f *testing.F)   { fuzz(f, "fortran.npy", "deflated.npz") }
func FuzzMATLAB5(f *testing.F) { fuzz(f, "plain.mat", "deflated.mat") }
func FuzzPyTorch(f *testing.F) { fuzz(f, "old.pt", "zipped.pt") }
func FuzzMATLAB4(f *testing.F) { fuzz(f, "v4.mat", "modelica.mat") }
func FuzzNetCDF3(f *testing.F) { fuzz(f, "classic.nc", "cdf5.nc") }
