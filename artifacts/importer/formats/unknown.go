package formats

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"fnmflow/internal/lists"
)

const (
	asMesh     = "it holds a mesh, which import-data takes with --mesh"
	asTable    = "save the numbers as CSV or npy"
	asWorkbook = "save it as xlsx without a password, or as CSV"
	unpackIt   = "unpack it first"
)

// otherFormats lists formats that are not read. Each pattern matches the start of a file, a byte for a character.
var otherFormats = []struct{ pattern, name, advice string }{
	{`# vtk DataFile`, "a legacy VTK file", asMesh},
	{`\s*(?s:<.*)?<VTKFile\s`, "a VTK XML file", asMesh},
	{`\$MeshFormat`, "a Gmsh file", asMesh},
	{`\s*solid.*\s+facet normal`, "an STL file", asMesh},
	{`    1C.*\n    1U`, "a CalculiX frd file", asMesh},
	{`ply\r?\nformat `, "a PLY file", asTable},
	{`#!TDV`, "a binary Tecplot file", "save it as ASCII in point format"},
	{`Title:(?s:.*)\nPlotname:`, "a SPICE raw file", "write a table, as ngspice's wrdata does"},
	{`\xd0\xcf\x11\xe0`, "an Excel 97 workbook, or one with a password", asWorkbook},
	{`BZh[1-9]1AY`, "compressed with bzip2", unpackIt},
	{`\xfd7zXZ`, "compressed with xz", unpackIt},
	{`\x28\xb5\x2f\xfd`, "compressed with zstd", unpackIt},
	{`7z\xbc\xaf`, "a 7-Zip archive", unpackIt},
	{`(?s:.{257})ustar(\x00|  \x00)`, "a tar archive", unpackIt},
	{`\x0e\x03\x13\x01`, "HDF4", "convert it with h4toh5"},
	{`GRIB(?s:...)[\x01\x02]`, "GRIB", "convert it to NetCDF"},
	{`FEA1\x00`, "Feather 1", "save it as Feather 2 or Parquet"},
	{`(?s:....)\x00{4}\{"`, "a safetensors file", "save it with torch.save or numpy.save"},
	{`SQLite format 3\x00`, "an SQLite database", asTable},
	{`SIMPLE  = `, "a FITS file", asTable},
	{`TDSm`, "a TDMS file", asTable},
	{`%PDF-`, "a PDF document", asTable},
	{`\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*`, "a picture", asTable},
	{`\s*(\{\s*"|\[\s*\{\s*")`, "JSON", asTable},
	{`\s*<(\?xml|(?i:!doctype|html|table))`, "XML or HTML", asTable},
}

var otherPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, format := range otherFormats {
		patterns = append(patterns, regexp.MustCompile(`^(?:\xef\xbb\xbf)?(?:`+format.pattern+`)`))
	}
	return patterns
})

// checkKnown returns an error that names the format of a file, if its start and size show one that is not read.
func checkKnown(start []byte, size int64) error {
	const stlHeader, stlTriangle = 84, 50 // the header ends with the number of triangles
	if len(start) > stlHeader && size == stlHeader+stlTriangle*int64(binary.LittleEndian.Uint32(start[stlHeader-4:])) {
		return fmt.Errorf("is an STL file, which cannot be read here; %s", asMesh)
	}
	characters := make([]rune, len(start))
	for i, b := range start {
		characters[i] = rune(b)
	}
	text := string(characters)
	for i, format := range otherFormats {
		if otherPatterns()[i].MatchString(text) {
			return fmt.Errorf("is %s, which cannot be read here; %s", format.name, format.advice)
		}
	}
	return nil
}

// unknownArchive names a zip archive that holds no arrays.
func unknownArchive(archive *zip.Reader) error {
	var names []string
	for _, member := range archive.File {
		names = append(names, member.Name)
	}
	switch {
	case len(names) == 0:
		return missingKey("", nil)
	case slices.Contains(names, "content.xml"):
		return errors.New("is an OpenDocument file, which cannot be read here; " + asWorkbook)
	case slices.Contains(names, "xl/workbook.bin"):
		return errors.New("is a binary Excel workbook, which cannot be read here; " + asWorkbook)
	}
	return fmt.Errorf("is a zip archive of %s; %s", lists.Quote(names), unpackIt)
}
