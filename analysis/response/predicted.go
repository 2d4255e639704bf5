package response

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// PredictedFields returns the fields that all the models predict, as the first does.
func (s *Surrogate) PredictedFields() (fields []quantity.Quantity) {
	if s.ensemble == nil {
		return nil
	}
	fields = slices.Clone(s.ensemble.Members[0].Outputs)
	for _, m := range s.ensemble.Members {
		fields = slices.DeleteFunc(fields, func(q quantity.Quantity) bool {
			return !q.IsField() || !slices.Contains(quantity.Names(m.Outputs), q.Name)
		})
	}
	return fields
}

// Keeping returns the surrogate as it was opened, but with some predicted fields among its observables.
func (s *Surrogate) Keeping(fields []string) (*Surrogate, error) {
	source := s.source
	source.Fields = fields
	return open(s.ensemble, source)
}

// Unit returns that of a value of y, or "".
func (s *Surrogate) Unit(at int) string {
	for _, q := range s.Observables {
		if at < q.Size() {
			return q.Unit(at % q.Channels())
		}
		at -= q.Size()
	}
	return ""
}

// Mesh returns the one that the first model's rows shared, or nil.
func (s *Surrogate) Mesh() *sharedmesh.Mesh {
	if s.ensemble == nil {
		return nil
	}
	return s.ensemble.Members[0].Mesh
}

// openRuns opens a data set. Fields that lie on the shared mesh come on scattered points, as in the models.
func (s *Surrogate) openRuns(ctx context.Context, path string) (*artifacts.Dataset, error) {
	read := slices.Concat(s.kept, s.Statements().Reads)
	if s.Mesh() == nil || read == nil {
		return artifacts.Open(path)
	}
	data, err := artifacts.OpenWithMeshes(path)
	if err != nil || data.MeshOf(read...) == "" {
		return data, err
	}
	defer data.Close()
	return s.Mesh().Flatten(ctx, data, os.TempDir())
}

// checkKept returns an error unless each model predicts the kept fields, and better than the training mean does.
func (s *Surrogate) checkKept() error {
	predicted := quantity.Names(s.PredictedFields())
	for _, name := range s.kept {
		if !slices.Contains(predicted, name) {
			return fmt.Errorf("the model predicts no field %q; it predicts %s",
				name, cmp.Or(lists.Quote(predicted), "only vectors"))
		}
		for _, m := range s.ensemble.Members {
			if failing := m.Validation(name).Failing(); len(failing) > 0 {
				return fmt.Errorf("%s does not clearly beat the training mean in %s; "+
					"train on more runs, with every input that matters", m.Path, lists.Quote(failing.Names()))
			}
		}
	}
	return nil
}
