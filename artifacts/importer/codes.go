package importer

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/quantity"
)

// mostWatched channels are watched one by one, and any more together.
const mostWatched = 1 << 12

// A CodeWatch looks for failure codes, such as -9999, among the samples of a quantity. A code lies far from all other
// values of its channel, as a true outlier may too, and is also a number that someone chose.
type CodeWatch struct {
	of       quantity.Quantity
	channels []extremes
	samples  int
}

// NewCodeWatch returns one that has seen no sample.
func NewCodeWatch(q quantity.Quantity) *CodeWatch {
	if q.Channels() > mostWatched {
		return &CodeWatch{of: q, channels: make([]extremes, 1)}
	}
	return &CodeWatch{of: q, channels: make([]extremes, q.Channels())}
}

// Add takes a sample that is not known to have failed. The order of the samples does not matter.
func (w *CodeWatch) Add(sample []float64) {
	w.samples++
	stride := len(w.channels)
	isFilled := len(sample) > 1 && !slices.ContainsFunc(sample, func(v float64) bool { return v != sample[0] })
	for c := range w.channels {
		e := &w.channels[c]
		for i := c; i < len(sample); i += stride {
			if v := sample[i]; v <= e.low || v >= e.high {
				e.add(v, w.samples, isFilled)
			}
		}
	}
}

// A code is a value that seems to mark failed samples.
type code struct {
	tally
	channel int
	// The other values of the channel lie from low to high.
	low, high float64
}

// Find returns the codes as a user would type them, and the evidence for the first.
func (w *CodeWatch) Find() (values []string, evidence string) {
	for _, found := range w.codes() {
		values = append(values, shortest(found.value, 'g'))
		if evidence == "" {
			evidence = fmt.Sprintf("%s is %s in %d of %d samples, and otherwise from %.4g to %.4g",
				w.of.ChannelName(found.channel), values[0], found.samples, w.samples, found.low, found.high)
		}
	}
	return values, evidence
}

// codes returns those that were seen, each once.
func (w *CodeWatch) codes() (codes []code) {
	for channel, e := range w.channels {
		falling := slices.Clone(e.values)
		slices.Reverse(falling)
		for _, inwards := range [][]tally{e.values, falling} {
			for _, found := range w.codesAtEnd(inwards) {
				found.channel = channel
				if !slices.ContainsFunc(codes, func(c code) bool { return c.value == found.value }) {
					codes = append(codes, found)
				}
			}
		}
	}
	return codes
}

// codesAtEnd returns the codes with which values start. They are in order, from either end of a channel's range.
func (w *CodeWatch) codesAtEnd(values []tally) (codes []code) {
	const mostCodes = 3
	for n := min(mostCodes, len(values)-1); n > 0; n-- {
		rest := values[n:]
		for len(rest) > 1 && isCustomary(rest[len(rest)-1].value) {
			rest = rest[:len(rest)-1] // a code at the other end
		}
		if slices.ContainsFunc(values[:n], func(t tally) bool { return !w.isCode(t, rest) }) {
			continue
		}
		near, far := rest[0].value, rest[len(rest)-1].value
		for _, t := range values[:n] {
			codes = append(codes, code{tally: t, low: min(near, far), high: max(near, far)})
		}
		break
	}
	return codes
}

// isCode judges a value against the rest, which start with the nearest. The less likely it is to be true, the less
// far it need lie.
func (w *CodeWatch) isCode(t tally, rest []tally) bool {
	// Fewer distinct values may be the levels of a switch or of a design.
	const fewestLevels = 8
	v, near, far := t.value, rest[0].value, rest[len(rest)-1].value
	gap, spread := math.Abs(near-v), math.Abs(far-near)
	aloneNegative := v <= -1 && min(near, far) >= 0
	isApart := gap > math.Abs(v)/10 && gap > spread/4
	if isCustomary(v) {
		return aloneNegative || isApart
	}
	isRare := 2*t.samples <= w.samples // unlike a boundary value
	isFar := aloneNegative || isApart && t.fills || isRare && gap > math.Abs(v)/2 && gap > 2*spread
	if !isFar || len(rest) < fewestLevels || v != math.Trunc(v) {
		return false
	}
	isChosen := len(digits(v)) <= 1 || t.samples > 1 && len(digits(v)) <= 5
	return isChosen && !continuesSweep(v, near, rest[1].value)
}

// continuesSweep reports whether v may be the level of a design that follows the levels second and first: by the same
// step, by the same ratio, or as one round number follows another.
func continuesSweep(v, first, second float64) bool {
	const tolerance, decade = 0.02, 10.5
	growth := (v - first) / (first - second)
	areRound := len(digits(first)) <= 2 && len(digits(second)) <= 2
	return math.Abs(growth-1) < tolerance || math.Abs(growth*second/first-1) < tolerance || areRound && growth < decade
}

// customary matches a row of nines, NetCDF's default fill value, and the limits of the common types of number.
var customary = regexp.MustCompile(`^(9\.99+e\+(0[2-9]|[1-9]\d+)|9\.9e\+01|9\.9925e\+02|9\.969\d*e\+36` +
	`|3\.276[78]e\+04|6\.5535e\+04|2\.1474836\d*e\+09|3\.4\d*e\+38|1\.79\d*e\+308)$`)

func isCustomary(v float64) bool { return customary.MatchString(shortest(math.Abs(v), 'e')) }

// digits returns the significant digits of v.
func digits(v float64) string {
	mantissa, _, _ := strings.Cut(shortest(math.Abs(v), 'e'), "e")
	return strings.Replace(mantissa, ".", "", 1)
}

// shortest writes v as it was typed, although it may have been rounded to float32 since.
func shortest(v float64, format byte) string {
	if float64(float32(v)) == v {
		return strconv.FormatFloat(v, format, -1, 32)
	}
	return strconv.FormatFloat(v, format, -1, 64)
}

// checkCodes returns an error that names the failure codes in all columns.
func checkCodes(columns []*column) error {
	var first string
	var marks, keeps []string
	for _, c := range columns {
		if c.watch == nil {
			continue
		}
		values, evidence := c.watch.Find()
		if values != nil && first == "" {
			first = fmt.Sprintf("%s: %s", c.source, evidence)
		}
		if values != nil {
			marks = append(marks, flagFor("missing", c.Name, strings.Join(values, ",")))
			keeps = append(keeps, flagFor("missing", c.Name, "none"))
		}
	}
	if first == "" {
		return nil
	}
	return fmt.Errorf("%s; say %s if that marks a failed run, or %s if it is a true value",
		first, strings.Join(marks, " "), strings.Join(keeps, " "))
}

// CodeFailure returns why a sample of q has failed if it holds one of the codes, and otherwise "".
func CodeFailure(q quantity.Quantity, sample, codes []float64) string {
	if codes == nil {
		return ""
	}
	for at, v := range sample {
		isCode := func(code float64) bool { return v == code || v == float64(float32(code)) }
		if slices.ContainsFunc(codes, isCode) {
			return fmt.Sprintf("%s is %s", q.ChannelName(at%q.Channels()), shortest(v, 'g'))
		}
	}
	return ""
}
