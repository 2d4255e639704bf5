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
	"propagate": "use", "optimize": "use", "propose": "use", "calibrate": "use",
	"study":     "study",
	"aggregate": "report",
}

func (s Step) kind() string {
	word, _, _ := strings.Cut(s.Stage, "-")
	return cmp.Or(stageKinds[word], defaultKind)
}

func kinds() []string {
	return append([]string{defaultKind}, slices.Compact(slices.Sorted(maps.Values(stageKinds)))...)
}

// resourceFlags are the settings of every kind. All but cpus and memory are named as Slurm's options are.
var resourceFlags = flags{
	"cpus": count, "memory": memory, "time": duration,
	"partition": slurmName, "account": slurmName, "qos": slurmName, "reservation": slurmName, "constraint": slurmName,
	"gres": slurmName, "licenses": slurmName, "exclude": slurmName, "mail-type": slurmName, "mail-user": slurmName,
}

// Resources are what a step asks of Slurm. They are no part of its command, so changing them reruns nothing.
type Resources struct {
	// Tasks are the processes of one run of the user's simulator, and Nodes the machines that they spread over.
	// The stage itself is one process. CPUs are for each task.
	Tasks, Nodes, CPUs int
	// Options are the others of srun and sbatch.
	Options []string
}

// resources holds those of each kind.
type resources map[string]Resources

func (all resources) of(s Step) Resources {
	asked := all[s.kind()]
	if s.Stage != externalStage {
		asked.Tasks, asked.Nodes = 1, 1
	}
	return asked
}

func (r *reader) resources(node *yaml.Node) resources {
	byKind, all := r.Record(node, nil, kinds()...), resources{}
	common := slices.Sorted(maps.Keys(resourceFlags))
	shared := r.Record(byKind[defaultKind], nil, common...)
	for _, kind := range kinds() {
		known := common
		if kind == "solve" && r.usesSimulator {
			known = slices.Concat(common, []string{"tasks", "nodes"})
		}
		all[kind] = r.resourcesOfKind(merged(shared, r.Record(byKind[kind], nil, known...)))
	}
	return all
}

func (r *reader) resourcesOfKind(keys map[string]*yaml.Node) Resources {
	number := func(name string) int { return max(r.Integer(keys[name], 1), 1) }
	asked := Resources{Tasks: number("tasks"), Nodes: number("nodes"), CPUs: number("cpus")}
	if asked.Nodes > asked.Tasks {
		r.Fail(keys["nodes"], "nodes is %d and tasks is %d; each node needs a task", asked.Nodes, asked.Tasks)
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		switch name {
		case "tasks", "nodes", "cpus":
		case "memory":
			asked.Options = append(asked.Options, "--mem="+memory(r, keys[name]))
		default:
			asked.Options = append(asked.Options, "--"+name+"="+resourceFlags[name](r, keys[name]))
		}
	}
	return asked
}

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
