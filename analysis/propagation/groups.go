package propagation

import (
	"slices"

	"fnmflow/analysis/response"
	"fnmflow/quantity"
)

// What gets a Sobol index of its own.
const (
	ByParameter = "parameter"
	ByColumn    = "column"
	NoIndices   = "none"
)

// groupsOf merges the space's groups as the settings ask.
func groupsOf(space *response.Space, s Settings) (groups []response.Group) {
	if s.Indices == NoIndices {
		return nil
	}
	var head string // the first of the parameters that the last group holds
	term := 0       // the group's position in its column
	for i, g := range space.Groups {
		term++
		if i == 0 || g.Column != space.Groups[i-1].Column {
			term = 0
		}
		prior := space.PriorOf(g.Coordinates[0])
		isTail := term > s.Terms && prior.Field != "" && prior.Kind != quantity.Voronoi
		if s.Indices == ByColumn {
			g.Name, isTail = g.Column, term > 0
		}
		if !isTail {
			head = g.Name
			g.Coordinates = slices.Clone(g.Coordinates)
			groups = append(groups, g)
			continue
		}
		last := &groups[len(groups)-1]
		last.Coordinates = append(last.Coordinates, g.Coordinates...)
		if s.Indices != ByColumn {
			last.Name = head + " to " + g.Name
		}
	}
	return groups
}
