package external

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fnmflow/internal/lists"
)

// Python and C write these words where JSON has none. Strings are matched too, to pass over their insides.
var stringOrNotFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?i:nan|inf(?:inity)?)`)

// jsonStart matches the start of an object, or of a list of numbers.
var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[-\d\[])`)

func isJSON(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return jsonStart.MatchReader(bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop))))
}

// readJSON reads the value under the output's key, whose parts are joined by "/", or else under its name, or else a
// list that is the whole file.
func (o output) readJSON(dst destination, path string) error {
	if o.columns != nil {
		return errNoColumns
	}
	value, err := parseJSON(path)
	if err != nil {
		return err
	}
	keys := strings.Split(cmp.Or(o.key, o.Name), "/")
	if _, isList := value.([]any); isList && o.key == "" {
		keys = nil
	}
	for _, key := range keys {
		object, _ := value.(map[string]any)
		inner, found := object[key]
		if !found {
			present := slices.Sorted(maps.Keys(object))
			return fmt.Errorf("has no key %q; the keys there are [%s]", key, lists.Quote(present))
		}
		value = inner
	}
	var shape []int
	for list, ok := value.([]any); ok && len(list) > 0; list, ok = list[0].([]any) {
		shape = append(shape, len(list))
	}
	values, err := dst(shape)
	if err != nil {
		return err
	}
	if err := flatten(values, value, shape); err != nil {
		return fmt.Errorf("%s %w", o.Name, err)
	}
	return nil
}

func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errUnreadable
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func parseJSON(path string) (value any, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		text = stringOrNotFinite.ReplaceAllFunc(text, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte("null")
		})
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	return value, nil
}

// flatten writes nested lists of the given shape to dst. A null is NaN.
func flatten(dst []float64, value any, shape []int) error {
	if len(shape) > 0 {
		list, _ := value.([]any)
		if len(list) != shape[0] {
			return fmt.Errorf("is ragged: it has lists of %d and of %d items", shape[0], len(list))
		}
		size := len(dst) / len(list)
		for i, item := range list {
			if err := flatten(dst[i*size:][:size], item, shape[1:]); err != nil {
				return err
			}
		}
		return nil
	}
	switch number := value.(type) {
	case float64:
		dst[0] = number
	case nil:
		dst[0] = math.NaN()
	default:
		text, _ := json.Marshal(value) // it was JSON before
		return fmt.Errorf("holds %.40s, which is not a number", text)
	}
	return nil
}
