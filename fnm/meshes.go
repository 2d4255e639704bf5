package fnm

import (
	"context"
	"slices"

	"fnmflow/fnm/sharedmesh"
	"fnmflow/fnm/trainset"
)

// flatten replaces the files by copies in which the mesh of the columns, if they have one, lies on scattered points.
// A mesh that moves becomes an output unless it is an input. The caller must Close the copies.
func (t *training) flatten(
	ctx context.Context, files trainset.Files,
) (shared *sharedmesh.Mesh, copies trainset.Files, err error) {
	columns := slices.Concat(t.Inputs, t.Outputs)
	if shared, err = sharedmesh.Find(files[0], columns); shared == nil {
		return nil, nil, err
	}
	if shared.Moves && !slices.Contains(columns, shared.Name) {
		t.Outputs = append(slices.Clip(t.Outputs), shared.Name)
	}
	for i, file := range files {
		if files[i], err = shared.Flatten(ctx, file, t.Scratch); err != nil {
			return nil, files[:i], err
		}
	}
	return shared, files, nil
}
