package inference

import (
	"fmt"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/analysis/conformal"
)

// coverageOf averages the checks of one result over the rows that were scored.
func (sc *scorer) coverageOf(result int) *analysis.Coverage {
	bars, rows := sc.errorBars.bars[result], len(sc.positions)
	c := &analysis.Coverage{Level: sc.errorBars.coverage, RankedRows: bars.Ranked()}
	c.Expected, c.SamplingError = conformal.Expected(bars.Ranked(), rows, c.Level)
	for channel := range bars.Channels() {
		var covered, width float64
		for _, position := range sc.positions {
			check := sc.samples[position].Checks[result]
			covered += check.Covered[channel]
			width += check.Widths[channel]
		}
		name := bars.ChannelName(channel)
		if !bars.IsVector() && channel < len(bars.Labels) {
			name = bars.Labels[channel]
		}
		interval := analysis.Interval{Name: name, Achieved: covered / float64(rows), Width: width / float64(rows)}
		c.Components = append(c.Components, interval)
	}
	return c
}

func logCoverage(score analysis.Score) {
	c, what := score.Coverage, "intervals"
	if !score.Quantity.IsVector() {
		what = "band"
	}
	for _, component := range c.Components {
		name := component.Name
		if len(score.Quantity.Labels) > 0 {
			name = score.Quantity.Name + ", " + name
		}
		logrus.WithFields(logrus.Fields{
			"coverage":   fmt.Sprintf("%.3f±%.3f", component.Achieved, c.SamplingError),
			"mean_width": fmt.Sprintf("%.2e", component.Width),
		}).Infof("%s %s of %s:", c.Percent(), what, name)
	}
	if c.FallsShort() {
		logrus.Warnf("the error bars of %s cover less than sampling error explains; "+
			"are the test rows drawn as the held-out rows are?", score.Quantity.Name)
	}
}
