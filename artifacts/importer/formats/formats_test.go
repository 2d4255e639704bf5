package formats

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
)

// samples holds the key of the array in each file of testdata. interop/test_import.py tries many more forms.
var samples = map[string]string{
	"fortran.npy": "", "deflated.npz": "a", "zipped.pt": "s/a", "old.pt": "s/a", "table.csv.gz": "",
	"plain.mat": "s/a", "deflated.mat": "s/a", "v4.mat": "a", "classic.nc": "a", "cdf5.nc": "a",
}

const whole = "[2 3] [0 1 2 3 4 5]"

func sample(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// outcome returns the shape and the first values of the array in a file, or the error.
func outcome(t *testing.T, content []byte, key string) string {
	return outcomeOf(t, content, Source{Key: key})
}

func outcomeOf(t *testing.T, content []byte, source Source) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	files := array.NewFiles(t.Context())
	defer files.Close()
	source.Path = path
	a, err := source.Open(files)
	if err != nil {
		return strings.TrimPrefix(err.Error(), path+": ")
	}
	values := make([]float64, min(a.Rows(), 100/a.RowSize())*a.RowSize())
	if len(values) > 0 {
		if err := a.Read(values, 0); err != nil {
			t.Fatalf("an array that opened cannot be read: %v", err)
		}
	}
	return fmt.Sprint(a.Shape, values)
}

func TestEachFormatGivesTheArrayOrSaysThatItIsCutOff(t *testing.T) {
	for name, key := range samples {
		content := sample(t, name)
		if got := outcome(t, content, key); got != whole {
			t.Errorf("%s gives %s", name, got)
		}
		for _, length := range []int{20, len(content) / 2, len(content) - 9, len(content) - 1} {
			if got := outcome(t, content[:length], key); !strings.Contains(got, "is cut off") {
				t.Errorf("the first %d bytes of %s give %s", length, name, got)
			}
		}
	}
}

func TestATableMayStartWithTheLettersOfAnotherFormat(t *testing.T) {
	for _, top := range []string{
		"PAR1,PAR2,PAR3", "ARROW1,ARROW2,ARROW3", "MATLAB results\na,b,c", "MATLAB 7.3 results\na,b,c",
		"CDF,PDF,x", "solid,liquid,gas", "ply,angle,t", "Title: runs\na,b,c", "GRIB,b,c", "FEA1,FEA2,FEA3",
	} {
		if got := outcome(t, []byte(top+"\n0,1,2\n3,4,5\n"), ""); got != whole {
			t.Errorf("a table under %q gives %s", top, got)
		}
	}
}

func TestVariablesAreFoundByName(t *testing.T) {
	for _, c := range []struct{ file, key, want string }{
		{"classic.nc", "packed", whole},
		{"cdf5.nc", "packed", whole},
		{"classic.nc", "fixed", "[3] [7 NaN 9]"},
		{"classic.nc", "other", `"other" is text`},
		{"v4.mat", "complex", "is complex, sparse or text"},
		{"modelica.mat", "", "[2 5] [0 1 -1 2 7.5 3 4 -4 5 7.5]"},
		{"modelica.mat", "der(h)", "[2 1] [2 5]"},
		{"modelica.mat", "k", "[1 1] [7.5]"},
		{"modelica.mat", "data_2", "[3 2] [0 3 1 4 2 5]"},
		{"modelica.mat", "h", `"time", "up", "down", "der(h)", "k"`},
	} {
		if got := outcome(t, sample(t, c.file), c.key); !strings.Contains(got, c.want) {
			t.Errorf("%s:%s gives %s, want %s", c.file, c.key, got, c.want)
		}
	}
}

func TestMATLAB4MayBeBigEndian(t *testing.T) {
	content, _ := binary.Append(nil, binary.BigEndian, mat4Header{Type: 1030, Rows: 2, Columns: 3, NameBytes: 2})
	content, _ = binary.Append(append(content, "a\x00"...), binary.BigEndian, []int16{0, 3, 1, 4, 2, 5})
	if got := outcome(t, content, ""); got != whole {
		t.Error(got)
	}
}

func TestAFormatThatIsNotReadIsNamed(t *testing.T) {
	for start, want := range map[string]string{
		"<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\">\n1 2 3\n": "is a VTK XML file",
		"<VTKFile type=\"PolyData\">":                                           "is a VTK XML file",
		"# vtk DataFile Version 3.0\n1 2 3\n":                                   "is a legacy VTK file",
		"$MeshFormat\r\n4.1 0 8\r\n":                                            "is a Gmsh file",
		"solid wing\n facet normal 0 0 1\n":                                     "is an STL file",
		fmt.Sprintf("%80s\x01\x00\x00\x00%50s", "", ""):                         "is an STL file",
		"    1C\n    1UUSER\n":                                                  "is a CalculiX frd file",
		"\xd0\xcf\x11\xe0\xa1\xb1":                                              "is an Excel 97 workbook",
		"\xfd7zXZ\x00":                                                          "is compressed with xz",
		"\xef\xbb\xbf{\n \"u\": [1, 2]}":                                        "is JSON",
		fmt.Sprintf("%257sustar\x00", ""):                                       "is a tar archive",
	} {
		if got := outcome(t, []byte(start), "u"); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s", start, got)
		}
	}
}

// matElement returns a little-endian element of a MATLAB file.
func matElement(kind byte, data string) string {
	return string([]byte{kind, 0, 0, 0, byte(len(data)), 0, 0, 0}) + data + strings.Repeat("\x00", -len(data)&7)
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	nested := slices.Concat(sample(t, "old.pt")[:15], []byte("N.N.]q\x00h\x00a.]."))
	damagedValue := sample(t, "zipped.pt")
	damagedValue[strings.Index(string(damagedValue), "\x00\x00\x00\x22\x40")]++ // in the value 9
	matTable := matElement(matMatrix, matElement(6, "\x11\x00\x00\x00\x00\x00\x00\x00")+
		matElement(1, "runs")+matElement(1, "MCOS")+matElement(1, "table"))
	for _, c := range []struct {
		content   []byte
		key, want string
	}{
		{sample(t, "plain.mat"), "a", `has no key "a"; it has "other", "s/a", "s/n"`},
		{sample(t, "deflated.npz"), "", `choose one as FILE:KEY from "a", "other"`},
		{sample(t, "fortran.npy"), "a", "leave out :a"},
		{sample(t, "deflated.npz"), "other", `"other" holds complex numbers`},
		{sample(t, "deflated.mat"), "other", "save a full array of real numbers"},
		{append(sample(t, "plain.mat"), matTable...), "runs", "an object; save a full array"},
		{sample(t, "zipped.pt"), "other", "not a plain tensor"},
		{damagedValue, "s/a", "checksum"},
		{nested, "", "16 levels of nesting"},
		{slices.Concat(sample(t, "old.pt")[:15], []byte("\x8e\x00\x00\x00\x00\x00\x01\x00\x00.")), "", "is cut off"},
		{[]byte("\x80\x04N."), "", "is a Python pickle"},
		{[]byte(npyMagic + "\x02\x00\xff\xff\xff\xff"), "", "the limit is 65536"},
		{artifacts.NpyHeader(artifacts.Float64, []int{1 << 20, 1 << 20}), "", "from 1 to 68719476736 values"},
	} {
		if got := outcome(t, c.content, c.key); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAMissingHDF5LibrarySaysHowToInstallIt(t *testing.T) {
	t.Setenv(libraryVariable, filepath.Join(t.TempDir(), "libhdf5.so"))
	if got := outcome(t, []byte(hdf5Signature), ""); !strings.Contains(got, "apt install libhdf5-dev") {
		t.Error(got)
	}
}

func TestHDF5BlocksTileAnArrayInOrder(t *testing.T) {
	for _, shape := range [][]int{{3, 5, 7}, {5, 1000, 1000}, {2, 3, hdf5BlockValues + 1}} {
		total, _ := array.Size(shape)
		for done := 0; done < total; {
			start, count, values := nextBlock(shape, done)
			first, last := 0, 0
			for d, stride := range array.Strides(shape) {
				first, last = first+start[d]*stride, last+(start[d]+count[d]-1)*stride
			}
			size, _ := array.Size(count)
			if first != done || last != done+values-1 || size != values || values > hdf5BlockValues {
				t.Fatalf("after %d values of %v comes the block %v at %v", done, shape, count, start)
			}
			done += values
		}
	}
}
