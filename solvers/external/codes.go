package external

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/quantity"
)

// codeWatches looks for failure codes, such as -9999, in the results of the runs that seem to have gone well.
type codeWatches struct {
	mutex sync.Mutex
	names []string
	// byColumn holds nil for a column that is not watched.
	byColumn []*importer.CodeWatch
	// seen holds a name for each run, so that one which serves several rows counts once.
	seen map[string]bool
}

func newCodeWatches(columns []quantity.Quantity, watched []string) *codeWatches {
	w := &codeWatches{names: quantity.Names(columns), seen: map[string]bool{}}
	w.byColumn = make([]*importer.CodeWatch, len(columns))
	for i, q := range columns {
		if slices.Contains(watched, q.Name) {
			w.byColumn[i] = importer.NewCodeWatch(q)
		}
	}
	return w
}

func (w *codeWatches) add(run string, results [][]float64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.seen[run] {
		return
	}
	w.seen[run] = true
	for i, watch := range w.byColumn {
		if watch != nil {
			watch.Add(results[i])
		}
	}
}

// check returns an error that names the codes in all outputs, after the place where they were found.
func (w *codeWatches) check(place string) error {
	var evidence string
	var advice []string
	for i, watch := range w.byColumn {
		if watch == nil {
			continue
		}
		codes, first := watch.Find()
		if codes == nil {
			continue
		}
		if evidence == "" {
			evidence = first
		}
		advice = append(advice, fmt.Sprintf(`"missing: [%s]" to the output %s`, strings.Join(codes, ", "), w.names[i]))
	}
	if advice == nil {
		return nil
	}
	return fmt.Errorf(`%s: %s; if that marks a failed run, add %s, or else "missing: none"; the runs are kept`,
		place, evidence, strings.Join(advice, " and "))
}

// watched returns the names of the outputs that may hold failure codes.
func (s *Solver) watched() (names []string) {
	for _, o := range s.outputs {
		if !o.allTrue {
			names = append(names, o.Name)
		}
	}
	return names
}

// CheckCodes returns an error if the results so far seem to hold failure codes. A shard has too few to tell, and leaves
// that to CheckShards.
func (r *Runs) CheckCodes() error { return r.codes.check(r.solver.path) }

type details struct {
	Watched []string `json:"watched_for_failure_codes"`
}

// ShardDetails returns what a shard's header must tell CheckShards.
func (s *Solver) ShardDetails() json.RawMessage {
	text, _ := json.Marshal(details{s.watched()}) // of strings alone
	return text
}

// CheckShards is CheckCodes for all the shards of one job. It passes those of a built-in solver.
func CheckShards(paths []string) error {
	var watches *codeWatches
	for _, path := range paths {
		shard, err := artifacts.OpenShard(path)
		if err != nil {
			return err
		}
		var said details
		_ = json.Unmarshal(shard.Details, &said) // a built-in solver's shard has none
		if said.Watched == nil {
			shard.Close()
			return nil
		}
		if watches == nil {
			watches = newCodeWatches(floatColumns(shard), said.Watched)
		}
		err = shard.Scan(watches.names, nil, watches.addBatch)
		shard.Close()
		if err != nil {
			return err
		}
	}
	return watches.check("in the shards together")
}

func floatColumns(d *artifacts.Dataset) (columns []quantity.Quantity) {
	for _, c := range d.Columns {
		if c.Type == artifacts.Float64 {
			columns = append(columns, c.Quantity)
		}
	}
	return columns
}

func (w *codeWatches) addBatch(batch *artifacts.Batch) error {
	for row, failure := range batch.Failures {
		if failure == "" {
			samples := batch.Samples(row)
			w.add(fmt.Sprint(artifacts.SampleHash(w.names, samples)), samples)
		}
	}
	return nil
}
