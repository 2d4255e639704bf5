// Package strictyaml reads the YAML files that users write. An unknown or repeated key, or a value of the wrong type,
// is an error that gives the file and the line.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 64 << 10

// ReadFile returns what read makes of the one document in a file, and the first error that it met.
func ReadFile[T any](path string, read func(r *Reader, root *yaml.Node) T) (value T, err error) {
	root, err := parse(path)
	if err != nil {
		return value, err
	}
	r := &Reader{path: path}
	value = read(r, root)
	return value, r.err
}

func parse(path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", path, MaxFileBytes>>10)
	}

	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: the file is empty", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: more follows the first YAML document; keep to one", path)
	}
	return document.Content[0], nil
}
