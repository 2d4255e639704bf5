package formats

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/lists"
)

// A modelicaResult is the MATLAB v4 file of OpenModelica or Dymola. The matrix name has a row for each variable, and
// that row of dataInfo says where its values are: 1 for data_1, which holds constants, or else data_2, which has a row
// for each time; and then the column there, from 1, which is negative if the values are to be negated.
type modelicaResult struct {
	matrices map[string]mat4Matrix
	// isTransposed says that all matrices but Aclass are stored so.
	isTransposed bool
}

// A modelicaVariable is a constant, or else a column of data_2 times a sign.
type modelicaVariable struct {
	isConstant  bool
	column      int
	sign, value float64
}

func (r modelicaResult) matrix(name string) (*array.Array, error) {
	a, err := r.matrices[name].open()
	if err != nil {
		return nil, fmt.Errorf("is a Modelica result whose matrix %s %w", name, err)
	}
	if r.isTransposed {
		a.Transpose()
	}
	return a, nil
}

// rows returns a matrix other than data_2, which alone is long.
func (r modelicaResult) rows(name string) ([][]float64, error) {
	a, err := r.matrix(name)
	if err != nil {
		return nil, err
	}
	if a.Rows()*a.RowSize() > artifacts.MaxSampleValues {
		return nil, fmt.Errorf("has a matrix %s of over %d values, which is the limit", name, artifacts.MaxSampleValues)
	}
	values, err := a.All()
	return slices.Collect(slices.Chunk(values, a.RowSize())), err
}

func (r modelicaResult) texts(name string) (texts []string, err error) {
	rows, err := r.rows(name)
	for _, codes := range rows {
		text := make([]byte, len(codes))
		for i, code := range codes {
			text[i] = byte(code)
		}
		texts = append(texts, strings.TrimRight(string(text), " \x00"))
	}
	return texts, err
}

// variables returns those at the given positions among the names, of which there are count.
func (r modelicaResult) variables(positions []int, count, columns int) ([]modelicaVariable, error) {
	info, err := r.rows("dataInfo")
	if err != nil {
		return nil, err
	}
	if len(info) != count || len(info[0]) < 2 {
		return nil, errors.New("is damaged: dataInfo does not describe each name")
	}
	var constants [][]float64
	var variables []modelicaVariable
	for _, place := range lists.Pick(nil, info, positions) {
		matrix, number, width := place[0], math.Abs(place[1]), columns
		v := modelicaVariable{isConstant: matrix == 1, column: int(number) - 1, sign: math.Copysign(1, place[1])}
		if v.isConstant && constants == nil {
			if constants, err = r.rows("data_1"); err != nil {
				return nil, err
			}
		}
		if v.isConstant {
			width = len(constants[0])
		}
		if !(0 <= matrix && matrix <= 2 && 1 <= number && number <= float64(width)) {
			return nil, fmt.Errorf("is damaged: dataInfo points to column %v of data_%v", number, matrix)
		}
		if v.isConstant {
			v.value = v.sign * constants[0][v.column]
		}
		variables = append(variables, v)
	}
	return variables, nil
}

// readModelica returns the chosen variables as a table with a row for each time, or with one if all are constants.
func (s Source) readModelica(files *array.Files, matrices map[string]mat4Matrix) (*array.Array, error) {
	r := modelicaResult{matrices: matrices}
	class, err := r.texts("Aclass")
	if err != nil {
		return nil, err
	}
	r.isTransposed = slices.Contains(class, "binTrans")
	names, err := r.texts("name")
	if err != nil {
		return nil, err
	}
	positions, err := s.asColumn().Pick(names, len(names))
	if err != nil {
		return nil, err
	}
	history, err := r.matrix("data_2")
	if err != nil {
		return nil, err
	}
	variables, err := r.variables(positions, len(names), history.RowSize())
	if err != nil {
		return nil, err
	}
	shape := []int{1, len(variables)}
	if slices.ContainsFunc(variables, func(v modelicaVariable) bool { return !v.isConstant }) {
		shape[0] = history.Rows()
	}
	data, err := files.Spool(func(w io.Writer) error { return writeVariables(w, variables, history, shape[0]) })
	if err != nil {
		return nil, err
	}
	a, err := array.Dense(data, array.Float64, shape, false)
	if err == nil {
		a.Labels = lists.Pick(nil, names, positions)
	}
	return from("Modelica result")(a, err)
}

func writeVariables(w io.Writer, variables []modelicaVariable, history *array.Array, times int) error {
	var raw []byte
	stored, row := make([]float64, history.RowSize()), make([]float64, len(variables))
	for time := range times {
		if err := history.Read(stored, time); err != nil {
			return err
		}
		for i, v := range variables {
			row[i] = v.value
			if !v.isConstant {
				row[i] = v.sign * stored[v.column]
			}
		}
		raw = array.Float64.AppendFloats(raw[:0], row)
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return nil
}
