package planner

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/bytesize"
)

const resourcesKey, defaultKind = "resources", "default"

// stageKinds gives the kind of a step by the first word of its stage's name. Other stages are of the default kind.
var stageKinds = map[string]string{
	"sample": "data", "import": "data", "split": "data", "merge": "data",
	"solve":     "solve",
	"train":     "train",
	"evaluate":  "evaluate",
	"propagate": "use", "optimize": "use", "calibrate": "use",
	"study":     "study",
	"aggregate": "report",
}

func (s step) kind() string {
	word, _, _ := strings.Cut(s.stage, "-")
	return cmp.Or(stageKinds[word], defaultKind)
}

func kinds() []string {
	return append([]string{defaultKind}, slices.Compact(slices.Sorted(maps.Values(stageKinds)))...)
}

// resourceFlags are the settings of a kind. All but cpus and memory are named as Slurm's options are.
var resourceFlags = flags{
	"cpus": count, "memory": memory, "time": duration,
	"partition": slurmName, "account": slurmName, "qos": slurmName, "reservation": slurmName, "constraint": slurmName,
	"gres": slurmName, "licenses": slurmName, "exclude": slurmName, "mail-type": slurmName, "mail-user": slurmName,
}

// resources holds what a job of each kind asks of Slurm. It is no part of a command, so changing it reruns nothing.
type resources map[string]settings

func (r *reader) resources(node *yaml.Node) resources {
	nodes, all := r.Record(node, nil, kinds()...), resources{}
	shared := merged(settings{"cpus": "1"}, r.settings(nodes[defaultKind], resourceFlags))
	for _, kind := range kinds() {
		all[kind] = merged(shared, r.settings(nodes[kind], resourceFlags))
	}
	return all
}

// options returns those of srun and sbatch for a job of a kind.
func (all resources) options(kind string) []string {
	renamed := map[string]string{"cpus": "cpus-per-task", "memory": "mem"}
	options := []string{"--nodes=1", "--ntasks=1", "--open-mode=append"}
	for _, name := range slices.Sorted(maps.Keys(all[kind])) {
		options = append(options, "--"+cmp.Or(renamed[name], name)+"="+all[kind][name])
	}
	return options
}

// threads returns the variable that gives a job of a kind a thread for each of its CPUs.
func (all resources) threads(kind string) string { return "GOMAXPROCS=" + all[kind]["cpus"] }

var (
	// Slurm would read a bare 30 as minutes, and 1:30 as 90 seconds.
	durationPattern = regexp.MustCompile(`^([1-9]\d{0,3}[mhd]|(\d{1,3}-)?\d{1,4}:[0-5]\d:[0-5]\d)$`)
	// Without $, # and \, a quoted value is plain text in a variable of Make.
	slurmNamePattern = regexp.MustCompile(`^[\pL\d_(\[][\pL\d_.,:=@/+&|*()\[\] -]{0,255}$`)
)

func memory(r *reader, n *yaml.Node) string {
	var size bytesize.Size
	r.Scalar(n, "a number and a unit, such as 500M or 16G", func(n *yaml.Node) bool {
		size, _ = bytesize.Parse(n.Value)
		return size > 0
	})
	return size.String()
}

func duration(r *reader, n *yaml.Node) string {
	text := r.matching(n, durationPattern, "a time such as 30m, 12h, 2d or 1-12:00:00")
	return strings.NewReplacer("m", "", "h", ":00:00", "d", "-0").Replace(text)
}

func slurmName(r *reader, n *yaml.Node) string {
	return r.matching(n, slurmNamePattern, "letters and digits, perhaps with spaces or any of _-.,:=@/+&|*()[]")
}

func (r *reader) matching(n *yaml.Node, pattern *regexp.Regexp, want string) string {
	return r.Scalar(n, want, func(n *yaml.Node) bool { return pattern.MatchString(n.Value) })
}
