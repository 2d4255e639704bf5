package propagation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/internal/lists"
)

// Words returns the value, with the digits that its interval supports, and that interval. A probability that was never
// or always seen is only a bound.
func (r Row) Words() (value, interval string) {
	margin := r.Margin()
	text := func(v float64) string { return analysis.Digits(v, margin) }
	switch {
	case r.Note == NoteFewPairs || r.Note == NoteUnsolved:
		return "not determined", ""
	case math.IsNaN(r.Value):
		return "undefined", ""
	case r.Note == NoteNever:
		return fmt.Sprintf("< %.2g", r.High), "(never seen)"
	case r.Note == NoteAlways:
		return fmt.Sprintf("> 1 − %.2g", 1-r.Low), "(always seen)"
	case slices.Contains(Events, strings.TrimPrefix(r.Statistic, Corrected)) && margin > r.Value/4:
		return fmt.Sprintf("%.2g", r.Value), fmt.Sprintf("[%.2g, %.2g]", r.Low, r.High)
	case !(margin > 0):
		return text(r.Value), ""
	case r.Statistic == SobolFirst || r.Statistic == SobolTotal:
		if lopsided := r.High-r.Low < 1.5*margin; lopsided && margin > 0.01 {
			low, high := math.Floor(r.Low*1e3)/1e3, math.Ceil(r.High*1e3)/1e3
			return fmt.Sprintf("%.3f", r.Value), fmt.Sprintf("[%.3f, %.3f]", low, high)
		}
		decimals := int(min(1-math.Floor(math.Log10(margin)), 4))
		margin = math.Ceil(margin*math.Pow10(decimals)) / math.Pow10(decimals)
		return fmt.Sprintf("%.*f", decimals, r.Value), fmt.Sprintf("± %.*f", decimals, margin)
	case r.High-r.Low > 1.75*margin:
		return text(r.Value), "± " + analysis.Size(margin, "")
	}
	return text(r.Value), fmt.Sprintf("[%s, %s]", text(r.Low), text(r.High))
}

func (r Row) String() string {
	value, interval := r.Words()
	return strings.TrimSpace(value + " " + interval)
}

// Event states what a row of one of the Events is the probability of.
func (r Row) Event() string {
	relations := map[string]string{Above: ">", Below: "<", AtLeast: ">=", AtMost: "<="}
	return fmt.Sprintf("%s %s %g", r.Observable, relations[r.Statistic], r.Level)
}

// Leading returns the positions of up to n rows of the greatest values, in decreasing order.
func (r Rows) Leading(n int) []int {
	order := lists.Order(r, func(a, b Row) int { return cmp.Compare(b.Value, a.Value) })
	return order[:min(n, len(r))]
}

// Covered says what the intervals allow for.
func (s Summary) Covered() string {
	if s.ModelError {
		return "the error of sampling and the model's own"
	}
	return "the error of sampling, not the model's"
}

func (s *study) unreadWarning() string {
	return fmt.Sprintf("a model does not read %s, so it gives that a Sobol index of 0 by construction, "+
		"and no share of the spread", lists.Quote(s.Unread))
}

// units returns those that the names lack, or nil.
func (s *study) units() (units map[string]string) {
	for v, at := range s.chosen {
		if unit := analysis.UnitAfter(s.nameOf(v), s.Unit(at)); unit != "" {
			if units == nil {
				units = map[string]string{}
			}
			units[s.nameOf(v)] = unit
		}
	}
	return units
}

const mostLogged = 8

// Log writes the main figures of the first few values, every probability, and the warnings.
func (r *Result) Log() {
	logrus.Infof("%d evaluations; the %g%% intervals cover %s", r.Evaluations, 100*r.Confidence, r.Covered())
	values := r.ByObservable()
	for v, rows := range values {
		unit := r.Units[rows[0].Observable]
		if v < mostLogged {
			rows.log(unit)
		}
		for _, row := range rows {
			if event, isCorrected := strings.CutPrefix(row.Statistic, Corrected); !slices.Contains(Events, event) {
				continue
			} else if isCorrected {
				logrus.Infof("  corrected by the %d runs: %v", row.Samples, row)
			} else {
				logrus.Infof("P(%s): %v", analysis.InUnit(row.Event(), unit), row)
			}
		}
	}
	if len(values) > mostLogged {
		logrus.Infof("the file has %d more values", len(values)-mostLogged)
	}
	r.logCaveats()
}

func (s Summary) logCaveats() {
	if s.Correlated != "" {
		logrus.Info(s.Correlated)
	}
	for _, warning := range s.Warnings {
		logrus.Warn(warning)
	}
}

func (r Rows) log(unit string) {
	text := func(row Row) string { return analysis.InUnit(row.String(), unit) }
	name, moments := r[0].Observable, r.Of(Mean, Std)
	if moments[0].Note == NoteConstant {
		level := analysis.InUnit(fmt.Sprintf("%.15g", moments[0].Value), unit)
		logrus.Infof("%s is constant at %s, so its Sobol indices are undefined", name, level)
	} else {
		logrus.Infof("%s has mean %s and standard deviation %s", name, text(moments[0]), text(moments[1]))
	}
	if means := r.Of(CorrectedMean, RunsMean); means != nil && means[0].Note != NoteUnsolved {
		logrus.Infof("  corrected mean %s; the %d runs alone give %s", text(means[0]), means[0].Samples, text(means[1]))
	}
	var leaders []string
	totals := r.Of(SobolTotal)
	for _, i := range totals.Leading(3) {
		leaders = append(leaders, fmt.Sprintf("%s %v", totals[i].Parameter, totals[i]))
	}
	if slices.ContainsFunc(totals, func(r Row) bool { return !math.IsNaN(r.Value) }) {
		logrus.Infof("  largest total Sobol indices: %s", strings.Join(leaders, ", "))
	}
}
