package artifacts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"fnmflow/internal/durable"
)

// A Format is a kind of artifact.
type Format string

// The formats, named as in messages.
const (
	DatasetFormat Format = "data set"
	ModelFormat   Format = "model"
)

const (
	parquetMagic = "PAR1"
	arrowMagic   = "ARROW1"
)

// Identify tells a data set from a model by the file's first bytes.
func Identify(path string) (Format, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", inFile(path, err)
	}
	defer closeInput(f)
	const readBytes, quotedBytes = 32, 16
	start, err := io.ReadAll(io.LimitReader(f, readBytes))
	switch {
	case err != nil:
		return "", inFile(path, err)
	case bytes.HasPrefix(start, []byte(parquetMagic)):
		return DatasetFormat, nil
	case bytes.HasPrefix(start, []byte(arrowMagic)):
		return ModelFormat, nil
	case durable.IsSnapshot(start):
		return "", fmt.Errorf("%s: is a checkpoint, the progress of an unfinished job; "+
			"run that job again to finish it", path)
	case len(start) == 0:
		return "", fmt.Errorf("%s: is empty", path)
	}
	start = start[:min(len(start), quotedBytes)]
	return "", fmt.Errorf("%s: is neither a data set (Parquet) nor a model (Arrow IPC): it starts with %q", path, start)
}

func expectFormat(path string, want Format) error {
	got, err := Identify(path)
	if err == nil && got != want {
		names := map[Format]string{DatasetFormat: "a data set (Parquet)", ModelFormat: "a model (Arrow IPC)"}
		return fmt.Errorf("%s: is %s, where %s is needed", path, names[got], names[want])
	}
	return err
}

// closeInput closes a file that was only read, so that nothing can be lost.
func closeInput(f *os.File) { _ = f.Close() }

func inFile(path string, err error) error { return durable.InFile(path, err) }

func damaged(cause any) error {
	return fmt.Errorf("is damaged: %s", strings.Join(strings.Fields(fmt.Sprint(cause)), " "))
}

var errCutOff = errors.New("is cut off: its closing bytes are missing; make or copy it again")

// recoverDamage, when deferred, turns the panic with which Arrow meets some malformed files into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}
