package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// runs gives a field run by run, each on its own steps: from a file each, from a long table, or from an array whose
// first dimension counts them.
type runs struct {
	ctx context.Context
	// names holds the start of each run's errors.
	names    []string
	keys     []array.Key
	failures map[int]string
	read     func(index int) (run, error)
}

type run struct {
	quantity.History
	index int
	// shape is that of the values at one step. A table gives header and units for them, if it has those.
	shape                []int
	header, units        []string
	isTable, fitsFloat32 bool
	origin               string
}

// A markedError says that a file marks a run as failed.
type markedError string

func (e markedError) Error() string { return string(e) }

// each visits the runs that have not failed. One that gives an error fails if that is allowed, or if it is marked.
func (rs *runs) each(mayFail bool, visit func(run) error) error {
	for i, name := range rs.names {
		if rs.failures[i] != "" {
			continue
		}
		r, err := rs.read(i)
		r.index = i
		if err == nil {
			err = visit(r)
		}
		if err := rs.ctx.Err(); err != nil {
			return err
		}
		if err == nil {
			continue
		}
		_, isMarked := errors.AsType[markedError](err)
		if !strings.HasPrefix(err.Error(), name) {
			err = fmt.Errorf("%s: %w", name, err)
		}
		if !isMarked && !mayFail || errors.Is(err, array.ErrNoRoom) {
			return err
		}
		rs.failures[i], _, _ = strings.Cut(err.Error(), "; ") // without the advice
	}
	if len(rs.failures) == len(rs.names) {
		return fmt.Errorf("every sample is marked as failed; %s", rs.failures[0])
	}
	return nil
}

func openRuns(ctx context.Context, files *array.Files, input Input) (*runs, error) {
	rs := &runs{ctx: ctx, names: input.Files, failures: map[int]string{}}
	if input.SampleAxis != 0 {
		return nil, fmt.Errorf("%s: --along does not go with --sample-axis", input.Source)
	}
	if input.Files != nil {
		rs.read = func(index int) (run, error) {
			files := array.NewFiles(ctx)
			defer files.Close()
			input.Source.Path = input.Files[index]
			s, err := openStepped(files, input)
			if err != nil {
				return run{}, err
			}
			return s.run([]int{0, s.values.Rows()}, 0)
		}
		return rs, nil
	}
	s, err := openStepped(files, input)
	if err != nil {
		return nil, err
	}
	if s.isTable {
		return rs, rs.groupRows(s, input)
	}
	rs.keys = s.values.Keys
	for i := range s.values.Rows() {
		rs.names = append(rs.names, fmt.Sprintf("%s: sample %d (from 0)", input.Source, i))
	}
	rs.read = func(index int) (run, error) { return s.run([]int{index, index + 1}, 1) }
	return rs, nil
}

// groupRows makes a run of the rows of a long table that have the same key.
func (rs *runs) groupRows(s stepped, input Input) error {
	keys := keyList(slices.DeleteFunc(slices.Clone(s.values.Keys), func(key array.Key) bool {
		return key.Evidence != array.Stated && (input.Source.Table.Key != nil || !key.IsSure() || key.Repeat() < 0)
	}))
	if len(keys) == 0 {
		return fmt.Errorf("%s: has no column that tells the runs apart; name it with --key %s=COLUMN, or give a file "+
			"for each run, as in 'runs/*.csv'", input.Source, input.Name)
	}
	// Each run has the start and the end of each stretch of its rows.
	bounds, isMixed := map[string][]int{}, false
	var firstRows []int
	for row := range s.values.Rows() {
		name := keys.value(row)
		switch own := bounds[name]; {
		case own == nil:
			bounds[name], firstRows = []int{row, row + 1}, append(firstRows, row)
		case own[len(own)-1] == row:
			own[len(own)-1]++
		default:
			bounds[name], isMixed = append(own, row, row+1), true
		}
	}
	if isMixed { // so the table gives the runs no order
		slices.SortFunc(firstRows, func(a, b int) int { return compareNaturally(keys.value(a), keys.value(b)) })
	}
	for _, row := range firstRows {
		rs.names = append(rs.names, fmt.Sprintf("%s: %s", input.Source, keys.describe(row)))
	}
	for _, key := range keys {
		key.Values = lists.Pick(nil, key.Values, firstRows)
		rs.keys = append(rs.keys, key)
	}
	rs.read = func(index int) (run, error) { return s.run(bounds[keys.value(firstRows[index])], 0) }
	return nil
}

// stepped holds the arrays of a file: the values, and the steps along each of their first axes.
type stepped struct {
	input   Input
	values  *array.Array
	steps   []*array.Array
	isTable bool
}

func openStepped(files *array.Files, input Input) (s stepped, err error) {
	s.input = input
	source, hasColumns := input.Source, false
	source.Default, source.Table.FindKeys = input.Name, true
	source.Table.Choose = func(names []string, width int) ([]int, error) {
		hasColumns = true
		positions, err := input.Source.Table.Pick(names, width)
		if input.Source.Table.Choose != nil {
			return positions, err
		}
		others, err := table.Select(slices.Concat(input.Along, source.Table.Key))(names, width)
		return slices.DeleteFunc(positions, func(at int) bool {
			isNamed := names != nil && (artifacts.IsKeyName(names[at]) || strings.EqualFold(names[at], "status"))
			return isNamed || slices.Contains(others, at)
		}), err
	}
	if s.values, err = source.Open(files); err != nil {
		return s, adviseOnCell(err)
	}
	s.isTable = hasColumns || s.values.Header != nil
	for _, item := range input.Along {
		own := source
		own.Table.Choose = table.Select([]string{item})
		if !hasColumns {
			own.Key = item
		}
		if _, err := os.Stat(item); err == nil && !s.isTable && strings.Contains(item, ".") {
			own = formats.Source{Path: item, Table: table.Options{AllowNaN: true}}
		}
		steps, err := own.Open(files)
		if err != nil {
			return s, adviseOnCell(err)
		}
		s.steps = append(s.steps, steps)
	}
	return s, nil
}

// run reads the stretches of rows between some bounds. lead is 1 if a row is a whole run, and else 0. Such a row may
// end in steps that are NaN, to fill it.
func (s stepped) run(bounds []int, lead int) (r run, err error) {
	a := s.values
	r = run{header: a.Header, units: unitsOf(a), isTable: s.isTable, fitsFloat32: a.FitsFloat32, origin: a.Origin}
	values, err := readStretches(a, bounds)
	if err != nil {
		return r, err
	}
	steps, lengths := make([][]float64, len(s.steps)), []int{}
	for d, own := range s.steps {
		where := bounds
		if !s.isTable && (lead == 0 || len(squeezed(own.Shape)) < 2) { // one list for all runs
			where = []int{0, own.Rows()}
		} else if own.Rows() != a.Rows() {
			return r, fmt.Errorf("has %d rows of %s and %d of %s", a.Rows(), s.input.Name, own.Rows(), s.input.Along[d])
		}
		if steps[d], err = readStretches(own, where); err != nil {
			return r, err
		}
		lengths = append(lengths, len(steps[d]))
	}
	r.shape = a.Shape[1:]
	if !s.isTable {
		shape := squeezed(a.Shape[lead:])
		if len(shape) < len(lengths) || !slices.Equal(shape[:len(lengths)], lengths) {
			return r, fmt.Errorf("has the shape %v, which must start with its numbers of steps, %v", shape, lengths)
		}
		r.shape = shape[len(lengths):]
		for n := len(steps[0]); n > 1 && math.IsNaN(steps[0][n-1]); n-- {
			steps[0], values = steps[0][:n-1], values[:len(values)/n*(n-1)]
		}
	}
	width, _ := array.Size(r.shape)
	r.History, err = quantity.NewHistory(s.input.Name, s.input.Along, steps, values, width)
	return r, err
}

// readStretches returns the rows from bounds[0] up to bounds[1], from bounds[2] up to bounds[3], and so on.
func readStretches(a *array.Array, bounds []int) (values []float64, err error) {
	for stretch := range slices.Chunk(bounds, 2) {
		for row := stretch[0]; row < stretch[1] && len(a.Failures) > 0; row++ {
			if a.Failures[row] != "" {
				return nil, markedError(a.Failures[row])
			}
		}
		start, size := len(values), (stretch[1]-stretch[0])*a.RowSize()
		if start+size > artifacts.MaxSampleValues {
			return nil, fmt.Errorf("has more than %d values, which is the limit", artifacts.MaxSampleValues)
		}
		values = append(values, make([]float64, size)...)
		err = cmp.Or(err, a.Read(values[start:], stretch[0]))
	}
	return values, err
}
