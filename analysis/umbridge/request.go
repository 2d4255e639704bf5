package umbridge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-faster/jx"
)

// A request has the fields of any POST. The indices are -1 if they are missing.
type request struct {
	name          string
	input         [][]float64
	inWrt, outWrt int
	sens, vec     []float64
}

// parse reads a request in one pass: encoding/json would take longer than a small model does.
func parse(body []byte) (*request, error) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(body)
	r := &request{inWrt: -1, outWrt: -1}
	err := d.ObjBytes(r.readField)
	if err == nil && !errors.Is(d.Skip(), io.EOF) {
		err = errors.New("more text follows it")
	}
	if err != nil {
		return nil, invalidInput.errorf("the request cannot be read as JSON of the protocol: %.300v", err)
	}
	return r, nil
}

func (r *request) readField(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "name":
		r.name, err = d.Str()
	case "input":
		err = d.Arr(func(d *jx.Decoder) error {
			values, err := readVector(d)
			r.input = append(r.input, values)
			return err
		})
	case "inWrt":
		r.inWrt, err = d.Int()
	case "outWrt":
		r.outWrt, err = d.Int()
	case "sens":
		r.sens, err = readVector(d)
	case "vec":
		r.vec, err = readVector(d)
	default:
		err = d.Skip()
	}
	if err != nil {
		return fmt.Errorf("in %.40q: %w", string(key), err)
	}
	return nil
}

// readVector reads a list of finite numbers, and so refuses the null that clients write for NaN.
func readVector(d *jx.Decoder) ([]float64, error) {
	text, err := d.Raw() // which checks the syntax
	if err != nil {
		return nil, err
	}
	list, ok := bytes.CutPrefix(bytes.TrimSpace(text), []byte("["))
	if !ok {
		return nil, fmt.Errorf("%.20s stands where a list of numbers should", text)
	}
	list = bytes.TrimSpace(list[:len(list)-1])
	if len(list) == 0 {
		return nil, nil
	}
	values := make([]float64, 0, bytes.Count(list, []byte(","))+1)
	for item := range bytes.SplitSeq(list, []byte(",")) {
		value, err := strconv.ParseFloat(string(bytes.TrimSpace(item)), 64)
		if err != nil {
			return nil, fmt.Errorf("%.20s stands where a finite number should", bytes.TrimSpace(item))
		}
		values = append(values, value)
	}
	return values, nil
}

// appendVector appends finite numbers as a list, each with the fewest digits that give it back.
func appendVector(text []byte, values []float64) []byte {
	text = append(text, '[')
	for i, value := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendFloat(text, value, 'g', -1, 64)
	}
	return append(text, ']')
}
