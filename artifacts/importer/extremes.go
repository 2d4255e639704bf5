package importer

import "slices"

// keptValues is the number of distinct values that are kept at each end of a channel's range.
const keptValues = 6

// extremes holds the lowest and the highest distinct values of a channel, in increasing order.
type extremes struct {
	values []tally
	// Values strictly between low and high are not kept.
	low, high float64
}

// A tally counts the samples that hold a value.
type tally struct {
	value         float64
	samples, last int
	// fills says that one of them holds it in each of several places.
	fills bool
}

func (e *extremes) add(v float64, sample int, fills bool) {
	at := 0
	for at < len(e.values) && e.values[at].value < v {
		at++
	}
	if at < len(e.values) && e.values[at].value == v {
		if t := &e.values[at]; t.last != sample {
			t.samples, t.last, t.fills = t.samples+1, sample, t.fills || fills
		}
		return
	}
	e.values = slices.Insert(e.values, at, tally{v, 1, sample, fills})
	if len(e.values) > 2*keptValues {
		e.values = slices.Delete(e.values, keptValues, keptValues+1)
		e.low, e.high = e.values[keptValues-1].value, e.values[keptValues].value
	}
}
