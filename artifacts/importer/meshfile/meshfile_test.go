package meshfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
	"fnmflow/quantity/mesh"
)

// samples returns the files that interop/meshes.py had VTK, gmsh and CalculiX write, by name.
func samples(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.*")
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = data
	}
	if len(files) == 0 {
		t.Fatal("there are no files")
	}
	return files
}

func decode(t testing.TB, data []byte) *Content {
	t.Helper()
	c, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func linear(m *mesh.Mesh) (u []float64) {
	for x := range slices.Chunk(m.WithDim(3).Points, 3) {
		u = append(u, x[0]+2*x[1]+3*x[2])
	}
	return u
}

func TestFilesHaveTheirMeasuresAndValues(t *testing.T) {
	for name, data := range samples(t) {
		t.Run(name, func(t *testing.T) {
			c := decode(t, data)
			want := map[string]float64{"cube": 3, "imag": 6, "soli": 180, "surf": 5.25}[name[:4]]
			if c.Format == "CalculiX frd" {
				want = 80
			}
			if got := floats.Sum(c.Mesh.Measures()); !expect.NearRelative(got, want, 1e-11) {
				t.Errorf("the measure is %v, want %v", got, want)
			}
			u := linear(c.Mesh)
			switch c.Format {
			case "STL":
				if c.Mesh.NumPoints() != 12 {
					t.Errorf("it has %d points, want 12", c.Mesh.NumPoints())
				}
			case "CalculiX frd":
				checkStretch(t, c, u)
			default:
				if got := c.Field("u").Values; !expect.AllNear(got, u, 1e-11) {
					t.Errorf("u = %v, want %v", got, u)
				}
			}
		})
	}
}

// checkStretch checks the displacement (u/1000, 0, 0), and its stress where Young's modulus is 1000.
func checkStretch(t *testing.T, c *Content, u []float64) {
	displacement, stress := c.Field("DISP"), c.Field("STRESS")
	if want := []string{"SXX", "SYY", "SZZ", "SXY", "SYZ", "SZX"}; !slices.Equal(stress.Labels, want) {
		t.Errorf("the labels are %v", stress.Labels)
	}
	for p := range u {
		if got := displacement.Values[3*p:][:3]; !expect.AllNear(got, []float64{u[p] / 1000, 0, 0}, 1e-7) {
			t.Fatalf("point %d moves by %v, want %v", p, got, u[p]/1000)
		}
		if got := stress.Values[6*p:][:6]; !expect.AllNear(got, []float64{1, 0, 0, 1, 0, 1.5}, 2e-3) {
			t.Fatalf("point %d has the stress %v", p, got)
		}
	}
}

func TestEncodingsAgree(t *testing.T) {
	files := samples(t)
	want := decode(t, files["solids-ascii.vtu"])
	if got := want.Field("int8").Values[:3]; !slices.Equal(got, []float64{-2, -1, 0}) {
		t.Errorf("int8 starts with %v", got)
	}
	for name, data := range files {
		if !strings.HasPrefix(name, "solids") || strings.HasSuffix(name, "frd") {
			continue
		}
		got := decode(t, data)
		if !got.Mesh.Equal(want.Mesh) || len(got.Fields) != len(want.Fields) {
			t.Errorf("%s has another mesh, or other fields: %v", name, got.Fields)
		}
		for _, f := range want.Fields {
			other := got.Field(f.Name)
			if other == nil || !expect.AllNear(other.Values, f.Values, 1e-4) || !slices.Equal(other.Labels, f.Labels) {
				t.Errorf("%s has another %v", name, f)
			}
		}
	}
}

func roundTrip(t testing.TB, c *Content) *Content {
	var written bytes.Buffer
	if err := WriteVTU(&written, c.Mesh, c.Fields); err != nil {
		t.Fatal(err)
	}
	return decode(t, written.Bytes())
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for name, data := range samples(t) {
		c := decode(t, data)
		c.Fields = append(c.Fields, mesh.Field{Name: `<a & "b">`, Channels: 1, Values: linear(c.Mesh)})
		got := roundTrip(t, c)
		if !got.Mesh.Equal(c.Mesh) || len(got.Fields) != len(c.Fields) {
			t.Errorf("%s has changed", name)
		}
		for _, f := range c.Fields {
			if !reflect.DeepEqual(got.Field(f.Name), &f) {
				t.Errorf("%s: %v has changed", name, f)
			}
		}
	}
}

func TestTextAsWindowsSavesIt(t *testing.T) {
	for name, data := range samples(t) {
		if !strings.Contains(name, "ascii") {
			continue
		}
		crlf := bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
		for i, variant := range [][]byte{append([]byte("\ufeff"), crlf...), utf16, append(crlf, "\r\n\r\n"...)} {
			if got, err := Decode(variant); err != nil || !reflect.DeepEqual(got, decode(t, data)) {
				t.Errorf("%s, variant %d, differs: %v", name, i, err)
			}
		}
	}
}

// Legacy VTK and Gmsh have no mark at their end, so a file that is cut between two arrays can only lack some.
func TestACutOffFileGivesNoWrongValue(t *testing.T) {
	for name, data := range samples(t) {
		whole := decode(t, data)
		for end := 1; end < len(data); end += 1 + len(data)/97 {
			c, err := Decode(data[:end])
			if err != nil {
				continue
			}
			for _, f := range c.Fields {
				if !c.Mesh.Equal(whole.Mesh) || !slices.Equal(f.Values, whole.Field(f.Name).Values) {
					t.Errorf("%s, cut at %d, has a wrong %v", name, end, f)
				}
			}
			if c.Format != "legacy VTK" && c.Format != "Gmsh" && end < len(data)-len("</AppendedData></VTKFile>")-9 {
				t.Errorf("%s, cut at %d, is taken", name, end)
			}
		}
	}
}

// vtu returns a file of pieces, each given as its points, its triangles and its other elements.
func vtu(pieces ...[3]string) string {
	array := func(kind, name, values string) string {
		return fmt.Sprintf(`<DataArray type="%s" Name="%s" format="ascii">%s</DataArray>`, kind, name, values)
	}
	var text strings.Builder
	for _, p := range pieces {
		cells := len(strings.Fields(p[1])) / 3
		fmt.Fprintf(&text, `<Piece NumberOfPoints="%d" NumberOfCells="%d">`, len(strings.Fields(p[0]))/3, cells)
		fmt.Fprint(&text, "<Points>", array("Float64", "x", p[0]), "</Points><Cells>")
		fmt.Fprint(&text, array("Int64", "connectivity", p[1]), array("Int64", "offsets", "3 6"[:2*cells-1]))
		fmt.Fprint(&text, array("UInt8", "types", strings.Repeat("5 ", cells)), "</Cells>", p[2], "</Piece>")
	}
	return `<VTKFile type="UnstructuredGrid"><UnstructuredGrid>` + text.String() + "</UnstructuredGrid></VTKFile>"
}

func arrayIn(tag, name, values string) string {
	return fmt.Sprintf(`<%s><DataArray type="UInt8" Name="%s" format="ascii">%s</DataArray></%[1]s>`, tag, name, values)
}

const square = "0 0 0  1 0 0  1 1 0  0 1 0"

func TestPiecesJoinWithoutASeamOrGhosts(t *testing.T) {
	arrays := func(ghosts, p string) string {
		cells := arrayIn("CellData", ghostArray, ghosts) + arrayIn("CellData", "p", p)
		return arrayIn("PointData", "p", "1 2 3 4") + strings.Replace(cells, "</CellData><CellData>", "", 1)
	}
	c := decode(t, []byte(vtu(
		[3]string{square, "0 1 2  0 2 3", arrays("0 1", "7 0")},
		[3]string{square, "0 1 2  0 2 3", arrays("1 0", "0 8")})))
	if got := floats.Sum(c.Mesh.Boundary().Weights()); c.Mesh.Dim != 2 || !expect.Near(got, 4, 1e-14) {
		t.Errorf("the boundary's length is %v in %dD, want 4 in 2D", got, c.Mesh.Dim)
	}
	onPoints, onCells := c.Field("p").Values, c.Field("p_cells").Values
	if len(c.Fields) != 2 || len(onPoints) != 8 || !slices.Equal(onCells, []float64{7, 8}) {
		t.Errorf("the fields are %+v", c.Fields)
	}
}

const gmshSquare = `$MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
4
1 0 0 0
20 1 0 0
3000000000 1 1 0
4 0 1 0
$EndNodes
$Elements
3
1 1 2 0 0 1 20
5 2 2 0 0 1 20 3000000000
6 2 2 0 0 1 3000000000 4
$EndElements
`

func gmshData(section, name string, step int, rows ...string) string {
	const layout = "$%s\n1\n%q\n1\n0.0\n3\n%d\n1\n%d\n%s\n$End%[1]s\n"
	return fmt.Sprintf(layout, section, name, step, len(rows), strings.Join(rows, "\n"))
}

func TestGmshStepsAreAHistory(t *testing.T) {
	later := strings.Replace(gmshData("ElementData", "k", 1, "5 3", "6 6"), "0.0", "2.0", 1)
	text := gmshSquare + gmshData("NodeData", "part", 0, "1 1") + gmshData("ElementData", "k", 0, "5 1", "6 2") + later
	c, err := decodeSteps([]byte(text), true)
	if got := fmt.Sprint(c.Histories, err); got != "map[k:{[the time] [[0 2]] [0 1 2 0 3 6]}] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestGmshData(t *testing.T) {
	c := decode(t, []byte(gmshSquare+
		gmshData("ElementData", "k 1", 0, "1 9", "5 9", "6 9")+
		gmshData("ElementData", "k 1", 1, "6 2")+gmshData("ElementData", "k 1", 1, "5 1")+
		gmshData("NodeData", "part", 0, "1 1")+
		gmshData("ElementNodeData", "s", 0, "5 3 1 2 3", "6 3 3 5 7")))
	want := []mesh.Field{
		{Name: "k 1", OnCells: true, Channels: 1, Values: []float64{0, 1, 2}},
		{Name: "s", Channels: 1, Values: []float64{2, 2, 4, 7}},
	}
	if !reflect.DeepEqual(c.Fields, want) || len(c.Notes) != 2 {
		t.Errorf("the fields are %#v, with the notes %q", c.Fields, c.Notes)
	}
}

func TestBadFilesGetOneLine(t *testing.T) {
	files := samples(t)
	edit := func(name, from, to string) string { return strings.Replace(string(files[name]), from, to, 1) }
	half := func(name string) string { return string(files[name][:len(files[name])/2]) }
	flipped := slices.Clone(files["solids-raw-lzma-64-little.vtu"])
	flipped[bytes.LastIndex(flipped, []byte("7zXZ"))+30] ^= 1
	triangles := [3]string{square, "0 1 2  0 2 3", arrayIn("PointData", "p", "1 2 3 4")}

	for i, c := range [][2]string{
		{"", "it is empty"},
		{"x,y\n1,2\n", "it is no VTU"},
		{vtu([3]string{square, "0 1 4"}), "cell 0 names point 4, but the points are 0 to 3"},
		{vtu([3]string{square, "0 1 1.5"}), `array "connectivity": it has 1.5 in place of an index`},
		{vtu([3]string{square, "0 1 1"}), "cell 0, a triangle near (0, 0), is empty"},
		{vtu([3]string{square, "0 1 2  0 1 3"}), "is inverted"},
		{vtu([3]string{square, "0 1 2", arrayIn("CellData", "p", "1 2")}), `array "p": it has 2 values in place of 1`},
		{vtu([3]string{square, "0 1 2", arrayIn("CellData", "p", "1,5")}), `array "p": `},
		{vtu(triangles, [3]string{square, "0 1 2"}), `one piece has the arrays "p [1] on points"`},
		{strings.Replace(vtu(triangles), `"4"`, `"99999999999"`, 1), "the limit is 50000000"},
		{strings.Replace(vtu(triangles), ">5 5", ">5 75", 1), "cell 1: VTK type 75 with 3 points is not supported"},
		{"<VTKFile>" + strings.Repeat("<a>", 99), "16 levels"},
		{`<VTKFile type="PUnstructuredGrid"/>`, "save it as one UnstructuredGrid"},
		{string(flipped), "compressed data are damaged"},
		{strings.ReplaceAll(gmshSquare, "\n", "\r"), "its lines end in CR alone"},
		{half("solids-ascii.vtu"), "cut off"},
		{string(files["surface.vtp"][:len(files["surface.vtp"])-99]), "cut off"},
		{half("solids-binary-51.vtk"), "cut off"},
		{half("cubes-4.1-binary.msh"), "cut off"},
		{half("solids-ascii.frd"), "cut off"},
		{half("surface-ascii.stl"), "cut off"},
		{half("surface-binary.stl"), "no whole STL"},
		{edit("solids-ascii.frd", " 9999", ""), "cut off"},
		{edit("solids-ascii-42.vtk", "POINTS 142", "POINTS 14200000"), "42600000 entries are announced"},
		{edit("solids-ascii-42.vtk", "CELL_TYPES", "CELL_KINDS"), `has "CELL_KINDS" in place of a keyword`},
		{edit("image.vtk", "DIMENSIONS 4 1 3", "DIMENSIONS 400 300 300"), "neither points nor values"},
		{strings.Replace(gmshSquare, "3000000000 4", "7 4", 1), "element 6 names node 7, which is missing"},
		{strings.Replace(gmshSquare, "20 1 0 0", "20 1 O 0", 1), `line 7 has "O" in place of a number`},
		{strings.Replace(gmshSquare, "6 2 2", "6 21 2", 1), "elements of type 21"},
		{gmshSquare + gmshData("NodeData", "u", 0, "2 1"), `"u" has a value at node 2, which is missing`},
	} {
		path := filepath.Join(t.TempDir(), "bad")
		if err := os.WriteFile(path, []byte(c[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Read(path)
		text := fmt.Sprint(err)
		if !strings.HasPrefix(text, path+": ") || !strings.Contains(text, c[1]) || strings.Contains(text, "\n") {
			t.Errorf("case %d: %v, want %q", i, err, c[1])
		}
	}
}

// FuzzDecode checks that a file is refused in one line, or gives a mesh that all of package mesh can work on.
func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	p := arrayIn("CellData", "p", "1")
	f.Add([]byte(vtu([3]string{square, "0 1 2", p}, [3]string{square, "0 2 3", p})))
	f.Add([]byte(gmshSquare + gmshData("ElementNodeData", "s", 0, "5 3 1 2 3", "6 3 3 5 7")))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decodeSteps(data, len(data)%2 == 0)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %v", err)
			}
			return
		}
		if weights := c.Mesh.Weights(); !(slices.Min(weights) >= 0) {
			t.Errorf("the weights are %v", weights)
		}
		c.Mesh.Inputs(1)
		if place := c.Mesh.NewLocator().Locate(c.Mesh.Points); len(place.Points) == 0 {
			t.Error("the first point is not found")
		}
		if err := WriteVTU(&bytes.Buffer{}, c.Mesh, c.Fields); err != nil {
			t.Error(err)
		}
	})
}

// BenchmarkDecode reads a cube of a million points and nearly as many hexahedra, with one field.
func BenchmarkDecode(b *testing.B) {
	const header = "# vtk DataFile Version 3.0\n\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS 100 100 100\n" +
		"ORIGIN 0 0 0\nSPACING 1 1 1\nPOINT_DATA 1000000\nSCALARS u char\nLOOKUP_TABLE default\n"
	c := decode(b, append([]byte(header), make([]byte, 1e6)...))
	var file bytes.Buffer
	if err := WriteVTU(&file, c.Mesh, c.Fields); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		decode(b, file.Bytes())
	}
}
