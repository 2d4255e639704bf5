package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// A Format is a form in which a stage writes a file.
type Format struct {
	name string
	// start holds the first bytes of each such file.
	start string
	// extensions lists those that suit it, the usual one first.
	extensions string
}

// The formats.
var (
	Dataset = Format{"a data set", "PAR1", ".parquet .pq"}
	Model   = Format{"a model", "ARROW1", ".arrow .feather .ipc"}
	CSV     = Format{"a table of predictions", "id,status,", ".csv"}
	Npy     = Format{"a NumPy array", "\x93NUMPY", ".npy"}
	Npz     = Format{"a NumPy archive", "PK\x03\x04", ".npz"}
	JSON    = Format{"JSON", "{", ".json .txt"}
	PNG     = Format{"a PNG picture", "\x89PNG", ".png"}
	VTU     = Format{"a VTK mesh", "<?xml", ".vtu"}
	Page    = Format{"an exported page", "<!DOCTYPE html>\n<html lang=\"en\" class=\"fnmflow-explorer\"", ".html .htm"}
	ONNX    = Format{"an ONNX model", "\x08", ".onnx"}
	C       = Format{"an exported model in C", "/* Written by fnmflow", ".c"}
	Fortran = Format{"an exported interface in Fortran", "! Written by fnmflow", ".f90"}
	FMU     = Format{"an FMI unit", "PK\x03\x04", ".fmu"}
)

// knownExtensions promise a format to whoever opens the file. Any other, as in run.2, says nothing.
var knownExtensions = strings.Fields(`.parquet .pq .arrow .feather .ipc .csv .tsv .txt .dat .xls .xlsx .xlsm .ods
	.json .yaml .yml .toml .xml .npy .npz .mat .h5 .hdf5 .nc .pt .pth .pkl .pickle .safetensors .onnx .vtk .vtu
	.png .jpg .jpeg .svg .pdf .html .md .zip .gz .tar .py .sh .c .fmu`)

// Writes declares the formats of an output that is not just a Dataset. The extension of its name chooses among them,
// and the first is the default.
func (s *Stage) Writes(flag string, formats ...Format) { s.formats[flag] = formats }

// checkKind refuses an output whose name promises another format, or that would replace a file of another kind.
func (s *Stage) checkKind(flag, path string) error {
	format, err := s.formatOf(flag, path)
	if err != nil {
		return err
	}
	written := format.name
	if format == Dataset {
		written = madeBy(s.name)
	}
	if found := kindOf(path, format); found != "" && found != written {
		return Usagef("--%s would replace %s, which is %s; choose another name, or delete that file first",
			flag, path, found)
	}
	return nil
}

// CheckBeside refuses a further file of some format, beside an output, that would replace a file of another kind.
func CheckBeside(path string, format Format) error {
	if found := kindOf(path, format); found != "" && found != format.name {
		return Usagef("%s would be replaced too, and is %s; choose another name, or delete it first", path, found)
	}
	return durable.CheckWritable(path)
}

func (s *Stage) formatOf(flag, path string) (Format, error) {
	formats := s.formats[flag]
	if formats == nil {
		formats = []Format{Dataset}
	}
	extension := strings.ToLower(filepath.Ext(path))
	var usual []string
	for _, format := range formats {
		extensions := strings.Fields(format.extensions)
		if slices.Contains(extensions, extension) {
			return format, nil
		}
		usual = append(usual, extensions[0])
	}
	if slices.Contains(knownExtensions, extension) {
		return Format{}, Usagef("--%s %s: %s writes no %s file there; end the name in %s",
			flag, path, s.name, extension, strings.Join(usual, " or "))
	}
	return formats[0], nil
}

// kindOf says what the file at path is, as seen by a stage that writes the given format. It returns "" where there is
// nothing to lose: the file is missing, empty, or of that format and damaged.
func kindOf(path string, format Format) string {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return ""
	}
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(format.start))))
	switch {
	case len(start) == 0:
		return ""
	case string(start) != format.start:
		return "not " + format.name
	case format == Dataset:
		return kindOfParquet(path)
	case format == Model:
		if _, err := artifacts.ReadModel(path); errors.Is(err, artifacts.ErrForeignArrow) {
			return "another program's Arrow file"
		}
	}
	return format.name
}

func kindOfParquet(path string) string {
	data, err := artifacts.OpenShard(path)
	if err != nil {
		return ""
	}
	defer data.Close()
	if data.Version == 0 {
		return "another program's Parquet file"
	}
	return madeBy(data.Provenance.Stage)
}

// madeBy names the kind of data set that a stage writes. A Go program that states no stage writes samples.
func madeBy(stage string) string {
	othersWithSamples := []string{"", "merge-shards", "import-data", "split-data"}
	if strings.HasPrefix(stage, "solve-") || slices.Contains(othersWithSamples, stage) {
		return "a data set of solved or imported samples"
	}
	return "a result of " + stage
}
