package planner

import (
	"iter"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
)

// Labels become parts of paths, commands and step names, in which "_" separates them.
var labelPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,31}$`)

var formulaName = regexp.MustCompile(`^[^=<>]*\pL[^=<>]*$`)

const labelRule = "use up to 32 letters, digits and hyphens, and start with a letter or digit"

// A reader reads an experiment file.
type reader struct {
	*strictyaml.Reader
	Place
	usesSimulator bool // whether a group so far is solved by the user's own command
}

// expander reads a study if the file has the key "study", and otherwise an experiment with models, in
// several parts if it has the key "parts".
func (r *reader) expander(root *yaml.Node) expander {
	if r.Lookup(root, "study") != nil {
		return r.study(root)
	}
	if r.Lookup(root, "parts") != nil {
		return r.parts(root)
	}
	return parts{r.experiment(root, resourcesKey)}
}

// existingFile reads the path of a user's file, and returns one that steps can use.
func (r *reader) existingFile(n *yaml.Node) string {
	file := r.userFile(r.Text(n))
	if _, err := os.Stat(r.OnDisk(file)); err != nil {
		r.Fail(n, "%v", err)
	}
	return file
}

func (r *reader) labelled(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return r.Named(n, labelPattern, "cannot be a label: "+labelRule)
}
