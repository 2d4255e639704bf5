package table

import (
	"slices"
	"strconv"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
)

// Keys returns the columns that may name the rows, without their values. hasFraction reports whether a column is seen
// to hold a number that is not whole, or anything else that no key holds.
func (o Options) Keys(names []string, width int, hasFraction func(at int) bool) (keys []array.Key, err error) {
	add := func(at int, evidence array.Evidence) {
		key := array.Key{Key: artifacts.Key{Name: strconv.Itoa(at + 1)}, Column: at, Evidence: evidence}
		if names != nil && names[at] != "" {
			key.Name = names[at]
		}
		keys = append(keys, key)
	}
	if !o.FindKeys {
		return nil, nil
	}
	stated, err := Select(o.Key)(names, width)
	if err != nil {
		return nil, err
	}
	for _, at := range stated {
		add(at, array.Stated)
	}
	for at, name := range names {
		if artifacts.IsKeyName(name) && !slices.Contains(stated, at) && !hasFraction(at) {
			add(at, array.Named)
		}
	}
	if keys == nil && width > 1 && !hasFraction(0) {
		add(0, array.First)
	}
	return keys, nil
}

// Values returns the positions of the chosen columns, by default all that are not sure to be keys. It marks the keys
// among them.
func (o Options) Values(names []string, width int, keys []array.Key) ([]int, error) {
	positions, err := o.Pick(names, width)
	others := slices.DeleteFunc(slices.Clone(positions), func(at int) bool {
		return slices.ContainsFunc(keys, func(key array.Key) bool { return key.Column == at && key.IsSure() })
	})
	if o.Choose == nil && len(others) > 0 {
		positions = others
	}
	for i := range keys {
		keys[i].IsValue = slices.Contains(positions, keys[i].Column)
	}
	return positions, err
}
