package fnm

import (
	"context"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/pilot"
)

// omitSlips leaves out the rows that a slipped decimal point explains, and chooses the transforms again without them.
func (t *training) omitSlips(ctx context.Context) error {
	m := t.model
	slips, suspects, err := pilot.FindSlips(ctx, m.units, t.rows)
	if err != nil {
		return err
	}
	m.Training.Suspects, err = t.rows.Cite(suspects)
	for _, suspect := range m.Training.Suspects {
		logrus.Warnf("check %s", suspect)
	}
	if err != nil || len(slips) == 0 {
		return err
	}
	if m.Training.Omitted, err = t.rows.Cite(slips); err != nil {
		return err
	}
	for _, slip := range m.Training.Omitted {
		logrus.Warnf("leaving out %s", slip)
	}
	kept := t.rows.Where(func(number int32) bool { return slips[number] == "" })
	t.rows, m.Training.Rows = kept.Draw(kept.Len(), t.Seed, t.recipe.Validation), kept.Len()
	for _, c := range m.units.Columns() {
		c.Transforms = nil
	}
	return t.chooseTransforms(ctx)
}

// challenge returns the model of the family's rival if that validates better, and otherwise the family's own.
// The rival is trained in full only if a short trial comes near.
func (t *training) challenge(ctx context.Context, files []*artifacts.Dataset) (*Model, error) {
	const near, reachable = 4, 1e-3 // a trial's error over that of full training, and the least of the latter
	errorOf := func(m *Model) float64 { return m.Training.ValidationScores.All().NRMSE() }
	family, _ := FamilyOf(t.Kind)
	own, s := t.model, t.Settings
	if family.Rival == nil || s.Coarse != nil || own.Training.Omitted != nil || !(errorOf(own) > reachable) {
		return own, nil
	}
	s.Kind, s.Options = family.Rival(own.task(), own.Training.Rows)
	if s.Kind == "" {
		return own, nil
	}
	s.Checkpoint = nil
	logrus.Infof("trying a model of the kind %s", s.Kind)
	rival, _, err := Train(ctx, files[0], s, files[1:]...)
	if err == nil && errorOf(rival) < near*errorOf(own) {
		s.Options, s.Checkpoint = nil, t.Checkpoint
		rival, _, err = Train(ctx, files[0], s, files[1:]...)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, err
	case err != nil:
		logrus.Warnf("that kind is left out: %v", err)
	case errorOf(rival) < errorOf(own):
		rival.Training.Methods = slices.Repeat([]string{rival.Name() + " network"}, len(own.Training.Methods))
		rival.Training.Suspects = own.Training.Suspects
		return rival, nil
	}
	return own, nil
}
