package artifacts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// WriteFile gives path the bytes that write produces, or leaves it as it was if anything fails.
func WriteFile(path string, write func(io.Writer) error) error {
	pending, err := createPending(path)
	if err != nil {
		return inFile(path, err)
	}
	defer pending.discard()
	buffered := bufio.NewWriter(pending)
	if err := write(buffered); err != nil {
		return inFile(path, err)
	}
	if err := buffered.Flush(); err != nil {
		return inFile(path, err)
	}
	return inFile(path, pending.commit())
}

// WriteJSON writes value to path as indented JSON, atomically.
func WriteJSON(path string, value any) error {
	return WriteFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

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
	const firstBytes = 16
	start, err := io.ReadAll(io.LimitReader(f, firstBytes))
	switch {
	case err != nil:
		return "", inFile(path, err)
	case bytes.HasPrefix(start, []byte(parquetMagic)):
		return DatasetFormat, nil
	case bytes.HasPrefix(start, []byte(arrowMagic)):
		return ModelFormat, nil
	case string(start) == snapshotPrefix[:firstBytes]:
		return "", fmt.Errorf("%s: is a checkpoint, the progress of an unfinished job; run that job again to finish it", path)
	case len(start) == 0:
		return "", fmt.Errorf("%s: is empty", path)
	}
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

// inFile puts path before err, which may be nil.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, withoutPath(err))
}

// withoutPath strips from an error of package os the path, which is a repeat or that of a temporary file.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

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
