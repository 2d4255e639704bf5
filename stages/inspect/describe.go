package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// describe returns all that inspect prints about a file.
func describe(ctx context.Context, path string, format artifacts.Format) (string, error) {
	hash, err := artifacts.Fingerprint(path)
	if err != nil {
		return "", err
	}
	p := &page{}
	if format == artifacts.ModelFormat {
		err = p.model(path, hash)
	} else {
		err = p.dataset(ctx, path, hash)
	}
	if err != nil {
		return "", err
	}
	if err := p.timing(path); err != nil {
		return "", err
	}
	return p.text()
}

func (p *page) dataset(ctx context.Context, path, hash string) error {
	data, err := artifacts.OpenShard(path)
	if err != nil {
		return err
	}
	defer data.Close()
	ranges, failures, err := survey(ctx, data)
	if err != nil {
		return err
	}
	origin := fmt.Sprintf("data set, format version %d", data.Version)
	if !data.Shard.IsWhole() {
		origin = fmt.Sprintf("shard %v of a %s", data.Shard, origin)
	}
	if data.Version == 0 {
		origin = "plain Parquet file (shapes inferred, no hashes to check)"
	}
	failed := 0
	for _, count := range failures {
		failed += count
	}
	p.title = fmt.Sprintf("%s: %s, hash %s\n%d rows, %d failed", path, origin, hash, data.Rows(), failed)
	for _, c := range data.Columns {
		if !c.IsConnectivity() {
			values := ranges[c.Name].String()
			p.add("Columns", c.Name, string(c.Type), shapeText(c.Quantity), values, layoutText(c.Quantity))
		}
	}
	if err := p.meshes(data); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(data.Unreadable)) {
		p.add("Columns that cannot be read", name, data.Unreadable[name])
	}
	p.failures(failures)
	p.origins(data.Priors, data.Observables, data.Provenance)
	p.members("Details", data.Details, detailWidth)
	return nil
}

// meshes adds a line for each mesh: its sizes, and what the rows share.
func (p *page) meshes(data *artifacts.Dataset) error {
	for _, c := range data.Columns {
		if !c.IsMesh() {
			continue
		}
		columns, err := data.MeshColumns(c.Name)
		if err != nil {
			return err
		}
		cells, sharing := "no cells", "differs between rows"
		if len(columns) > 1 {
			cells = countText(data.Counts(columns[1])) + " cells"
		}
		if data.IsShared(columns...) {
			sharing = "the same in all rows"
		} else if data.IsShared(columns[1:]...) {
			sharing = "the same cells in all rows"
		}
		p.add("Meshes", c.Name, countText(data.Counts(c.Name))+" points", cells, sharing)
	}
	return nil
}

// countText returns the range of the counts that are not 0.
func countText(counts []int) string {
	counts = slices.DeleteFunc(counts, func(n int) bool { return n == 0 })
	if len(counts) == 0 {
		return "no"
	}
	least, most := slices.Min(counts), slices.Max(counts)
	if least == most {
		return fmt.Sprint(most)
	}
	return fmt.Sprint(least, " to ", most)
}

// detailWidth cuts short details that hold whole samples or histograms, which are for a report to draw.
const detailWidth = 100

// members adds a line for each member of a JSON object, if there is one, with at most width characters of its value.
func (p *page) members(section string, object json.RawMessage, width int) {
	var members map[string]json.RawMessage
	if object != nil && json.Unmarshal(object, &members) != nil {
		members = map[string]json.RawMessage{"value": object}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := []rune(string(members[name]))
		if len(value) > width {
			value = append(value[:width], '…')
		}
		p.add(section, name, string(value))
	}
}

func (p *page) failures(counts map[string]int) {
	const shown = 5
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	for _, reason := range reasons[:min(len(reasons), shown)] {
		p.add("Failures", fmt.Sprint(counts[reason]), reason)
	}
	if len(reasons) > shown {
		p.add("Failures", "", fmt.Sprintf("and %d other reasons", len(reasons)-shown))
	}
}

func (p *page) model(path, hash string) error {
	m, err := artifacts.ReadModel(path)
	if err != nil {
		return err
	}
	for _, q := range m.Inputs {
		p.add("Inputs", q.Name, shapeText(q), layoutText(q))
	}
	for _, q := range m.Outputs {
		p.add("Outputs", q.Name, shapeText(q), layoutText(q))
	}
	const width = 4096 // the scores of a long vector run to megabytes
	p.members("Specification", m.Spec, width)
	numbers := 0
	for _, a := range m.Arrays {
		var r valueRange
		include(&r, a.Float32)
		include(&r, a.Float64)
		p.add("Arrays", a.Name, string(a.Type()), fmt.Sprint(a.Shape), r.String())
		numbers += a.Len()
	}
	p.title = fmt.Sprintf("%s: model of kind %s, hash %s\n%d stored numbers, trained on %d rows",
		path, m.Kind, hash, numbers, len(m.TrainingRows))
	p.origins(m.Priors, m.Observables, m.Provenance)
	return nil
}

func (p *page) origins(priors []quantity.Prior, observables []quantity.Observable, made artifacts.Provenance) {
	for _, prior := range priors {
		p.add("Priors", prior.Column, prior.Describe())
	}
	for _, o := range observables {
		p.add("Observables", o.Column, o.Kind+" of "+strings.Join(o.Fields, ", "))
	}
	if made.Stage == "" {
		return
	}
	p.add("Made by", made.Stage)
	for _, name := range slices.Sorted(maps.Keys(made.Settings)) {
		if value := made.Settings[name]; value != "" {
			p.add("Made by", "--"+name, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(made.Inputs)) {
		p.add("Made from", name, "the file with hash "+made.Inputs[name])
	}
}

func (p *page) timing(path string) error {
	t, err := artifacts.ReadTiming(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	p.add("Timing", "wall", fmt.Sprintf("%.3g s", t.WallSeconds))
	p.add("Timing", "CPU", fmt.Sprintf("%.3g s", t.CPUSeconds))
	p.add("Timing", "work", fmt.Sprintf("%.3g s for %d rows", t.WorkSeconds, t.Rows))
	if t.StepSeconds > 0 {
		p.add("Timing", "training step", fmt.Sprintf("%.3g s", t.StepSeconds))
	}
	p.add("Timing", "threads", fmt.Sprint(t.Threads))
	return nil
}

func shapeText(q quantity.Quantity) string {
	switch _, isChoice := q.AsChoice(); {
	case isChoice:
		return "choice"
	case q.IsMesh():
		return fmt.Sprintf("mesh in %dD", q.Channels())
	case q.IsOnMesh() && len(q.Components) > 0:
		return fmt.Sprintf("field %v on the %ss of %s", q.Components, q.On.Per, q.On.Mesh)
	case q.IsOnMesh():
		return fmt.Sprintf("field on the %ss of %s", q.On.Per, q.On.Mesh)
	case q.IsField():
		return fmt.Sprint("field ", q.Shape())
	case len(q.Components) > 0:
		return fmt.Sprint("vector ", q.Shape())
	}
	return "scalar"
}

// layoutText lists the axes and the labels of q.
func layoutText(q quantity.Quantity) string {
	var parts []string
	for _, axis := range q.Axes {
		format := "%s in [%g, %g]"
		if axis.IsPeriodic() {
			format = "%s periodic in [%g, %g)"
		}
		parts = append(parts, fmt.Sprintf(format, axis.Name, axis.Start(), axis.Start()+axis.Length()))
	}
	perTime := q.Channels() / q.Times()
	for c := range max(len(q.Labels), len(q.Units)) {
		switch {
		case c < perTime || c >= q.Channels()-perTime:
			parts = append(parts, q.WithUnit(q.ChannelName(c), c))
		case c == perTime: // for the times between the first and the last
			parts = append(parts, "…")
		}
	}
	return strings.Join(parts, ", ")
}
