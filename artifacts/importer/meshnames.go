package importer

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/meshfile"
)

// FindFiles returns the files that a pattern matches, in natural order, or none if it is the path of one.
func FindFiles(pattern string) []string {
	if _, err := os.Stat(pattern); err == nil {
		return nil
	}
	paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	slices.SortFunc(paths, compareNaturally)
	return paths
}

// FindMeshFiles is FindFiles, but also returns the file of a mesh, as opposed to that of an array.
func FindMeshFiles(pattern string) []string {
	if _, err := os.Stat(pattern); err != nil {
		return FindFiles(pattern)
	}
	files := array.NewFiles(context.Background())
	defer files.Close()
	if file, err := files.Open(pattern); err != nil || !meshfile.Recognises(file) {
		return nil
	}
	return []string{pattern}
}

var digitsOrText = regexp.MustCompile(`\d+|\D+`)

// compareNaturally orders runs of digits by their value, so that run-2 comes before run-10.
func compareNaturally(a, b string) int {
	byParts := slices.CompareFunc(digitsOrText.FindAllString(a, -1), digitsOrText.FindAllString(b, -1), compareParts)
	return cmp.Or(byParts, strings.Compare(a, b))
}

func compareParts(a, b string) int {
	isNumber := func(part string) bool { return part[0] >= '0' && part[0] <= '9' }
	if !isNumber(a) || !isNumber(b) {
		return strings.Compare(a, b)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// spellings returns the ways in which a table might name the files: by the part in which they differ, by their names
// with and without the extension, by their folders, or by their paths.
func spellings(paths []string) [][]string {
	each := func(spell func(path string) string) (names []string) {
		for _, path := range paths {
			names = append(names, spell(path))
		}
		return names
	}
	return [][]string{
		differingParts(paths),
		each(filepath.Base),
		each(func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }),
		each(func(path string) string { return filepath.Base(filepath.Dir(path)) }),
		paths,
	}
}

// differingParts drops the runs of digits or of text with which all paths start and end.
func differingParts(paths []string) (names []string) {
	var split [][]string
	for _, path := range paths {
		split = append(split, digitsOrText.FindAllString(path, -1))
	}
	for range 2 { // from the start, and then from the end
		differs := func(parts []string) bool { return len(parts) == 1 || parts[0] != split[0][0] }
		for !slices.ContainsFunc(split, differs) {
			for i := range split {
				split[i] = split[i][1:]
			}
		}
		for _, parts := range split {
			slices.Reverse(parts)
		}
	}
	for _, parts := range split {
		names = append(names, strings.Join(parts, ""))
	}
	return names
}

// chooseKey names the files as the key of a table does, if one names any, so that they are joined on it. Where no table
// has a key, the files' own names are to name the rows.
func (c *column) chooseKey(others []*column) {
	var own []array.Key
	for _, names := range spellings(c.files) {
		key := array.Key{Key: artifacts.Key{Name: "file", Values: names}, Column: -1, Evidence: array.Named}
		if key.Repeat() < 0 {
			own = append(own, key)
		}
	}
	var partner *array.Key
	hasKeys, most := false, 0
	for _, other := range others {
		for i, theirs := range other.keys {
			hasKeys = hasKeys || theirs.IsSure() || !theirs.IsValue
			for _, key := range own {
				rows := match(keyList{key}, keyList{theirs}).rows
				if found := len(slices.DeleteFunc(rows, func(row int) bool { return row == absent })); found > most {
					key.Name = theirs.Name
					most, c.keys, partner = found, []array.Key{key}, &other.keys[i]
				}
			}
		}
	}
	if partner != nil && !partner.IsValue { // a column that names the files is a key, whatever it is called
		partner.Evidence = max(partner.Evidence, array.Named)
	}
	if !hasKeys && c.keys == nil {
		at := slices.IndexFunc(own, func(key array.Key) bool { return key.Values[0] == filepath.Base(c.files[0]) })
		c.keys = []array.Key{own[max(at, 0)]}
	}
}
