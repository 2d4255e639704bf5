package meshfile

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// WriteVTU writes a mesh and its fields as VTK's XML, with the numbers in base64 and in double precision. A mesh
// without cells gets a vertex for each point, so that ParaView shows it. A field in time is an array for each time.
func WriteVTU(w io.Writer, m *mesh.Mesh, fields []mesh.Field) error {
	for _, f := range fields {
		count := m.NumPoints()
		if f.OnCells {
			count = m.NumCells()
		}
		if len(f.Values) != count*f.Channels {
			return fmt.Errorf("%v has %d values, and needs %d", f, len(f.Values), count*f.Channels)
		}
	}
	cells := cellArraysOf(m)

	out := bufio.NewWriterSize(w, 1<<16) // keeps the first error for Flush
	fmt.Fprintln(out, `<?xml version="1.0"?>`)
	fmt.Fprintln(out, `<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">`)
	fmt.Fprintln(out, `<UnstructuredGrid>`)
	fmt.Fprintf(out, "<Piece NumberOfPoints=\"%d\" NumberOfCells=\"%d\">\n", m.NumPoints(), len(cells.types))
	fmt.Fprintln(out, `<Points>`)
	writeArray(out, `type="Float64" Name="Points" NumberOfComponents="3"`, m.WithDim(3).Points)
	fmt.Fprintln(out, "</Points>\n<Cells>")
	writeArray(out, `type="Int32" Name="connectivity"`, cells.nodes)
	writeArray(out, `type="Int32" Name="offsets"`, cells.ends)
	writeArray(out, `type="UInt8" Name="types"`, cells.types)
	if cells.faces != nil {
		writeArray(out, `type="Int64" Name="faces"`, cells.faces)
		writeArray(out, `type="Int64" Name="faceoffsets"`, cells.faceEnds)
	}
	fmt.Fprintln(out, "</Cells>")
	writeFields(out, "PointData", fields, false)
	writeFields(out, "CellData", fields, true)
	fmt.Fprintln(out, "</Piece>\n</UnstructuredGrid>\n</VTKFile>")
	return out.Flush()
}

// cellArrays are cells as VTU has them. A polyhedron lists its points once, and has its faces apart.
type cellArrays struct {
	cellList
	types           []mesh.Type
	faces, faceEnds []int64
}

func cellArraysOf(m *mesh.Mesh) (a cellArrays) {
	if m.NumCells() == 0 {
		m = &mesh.Mesh{Dim: m.Dim, Points: m.Points}
		for p := range m.NumPoints() {
			m.AddCell(mesh.Vertex, int32(p))
		}
	}
	a.types = m.Types
	if !slices.Contains(m.Types, mesh.Polyhedron) {
		a.cellList = cellList{m.Ends, m.Nodes}
		return a
	}
	for c, t := range m.Types {
		faceEnd := int64(-1)
		if t == mesh.Polyhedron {
			a.nodes = mesh.AppendDistinct(a.nodes, m.Cell(c))
			a.faces = appendFaces(a.faces, m.Cell(c))
			faceEnd = int64(len(a.faces))
		} else {
			a.nodes = append(a.nodes, m.Cell(c)...)
		}
		a.ends = append(a.ends, int32(len(a.nodes)))
		a.faceEnds = append(a.faceEnds, faceEnd)
	}
	return a
}

// appendFaces is the inverse of polyhedronOf.
func appendFaces(stream []int64, nodes []int32) []int64 {
	count := len(stream)
	stream = append(stream, 0)
	for _, face := range mesh.Faces(nodes) {
		stream[count]++
		stream = append(stream, int64(len(face)))
		for _, point := range face {
			stream = append(stream, int64(point))
		}
	}
	return stream
}

func writeFields(out io.Writer, tag string, fields []mesh.Field, onCells bool) {
	fmt.Fprintf(out, "<%s>\n", tag)
	var arrays []mesh.Field
	for _, f := range fields {
		if f.OnCells == onCells {
			arrays = append(arrays, quantity.SplitTimes(f)...)
		}
	}
	for _, f := range arrays {
		var attributes strings.Builder
		fmt.Fprintf(&attributes, `type="Float64" Name="%s" NumberOfComponents="%d"`, escape(f.Name), f.Channels)
		for k, label := range f.Labels {
			fmt.Fprintf(&attributes, ` ComponentName%d="%s"`, k, escape(label))
		}
		writeArray(out, attributes.String(), f.Values)
	}
	fmt.Fprintf(out, "</%s>\n", tag)
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}

// writeArray leaves errors to out, which must keep them.
func writeArray[T float64 | int64 | int32 | mesh.Type](out io.Writer, attributes string, values []T) {
	fmt.Fprintf(out, "<DataArray %s format=\"binary\">\n", attributes)
	encoder := base64.NewEncoder(base64.StdEncoding, out)
	_ = binary.Write(encoder, binary.LittleEndian, uint64(len(values)*binary.Size(T(0))))
	for chunk := range slices.Chunk(values, 1<<13) {
		_ = binary.Write(encoder, binary.LittleEndian, chunk)
	}
	_ = encoder.Close()
	fmt.Fprintln(out, "\n</DataArray>")
}
