package planner

// A trainer is the stage that trains one kind of model, the arguments that select that kind, and its settings.
type trainer struct {
	stage string
	args  []string
	flags flags
}

var trainers = map[string]trainer{
	"fnm":  {"train-fnm", nil, fnmFlags},
	"mlp":  {"train-baseline", []string{"--kind", "mlp"}, baselineFlags},
	"gp":   {"train-baseline", []string{"--kind", "gp"}, nil},
	"mean": {"train-baseline", []string{"--kind", "mean"}, nil},

	"polynomial":     {"train-projection", nil, merged(polynomialFlags, flags{"output-degree": count})},
	"fixed-point":    {"train-projection", []string{"--fixed-point"}, polynomialFlags},
	"leray-schauder": {"train-projection", []string{"--kind", "leray-schauder"}, merged(baselineFlags, flags{"centres": count, "overlap": amount})},
}

var baselineFlags = flags{
	"recipe":         word("default", "paper"),
	"width":          count,
	"layers":         count,
	"batch":          count,
	"epochs":         count,
	"steps":          count,
	"learning-rate":  amount,
	"weight-decay":   amount,
	"optimizer":      word("adam", "soap", "muon"),
	"loss":           word("relative", "squared"),
	"norm":           word("l2", "h1", "l1", "l3", "l4", "l5", "l6"),
	"validation":     amount,
	"time-limit":     amount,
	"vector-scaling": word("standard", "prior"),
}

var fnmFlags = merged(baselineFlags, flags{"modes": count})

var polynomialFlags = merged(baselineFlags, flags{"degree": count, "weight": word("learned", "fixed")})
