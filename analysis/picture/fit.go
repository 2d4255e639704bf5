package picture

import (
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Fitted draws p so that no text leaves its tile or covers another. It shortens the title and the labels, and leaves
// out the ticks' labels that have no room.
func Fitted(p *plot.Plot) Panel {
	return func(tile draw.Canvas) {
		p.Title.Text = Shortened(p.Title.Text, p.Title.TextStyle, tile.Size().X)
		ticks := p.X.Tick.Marker
		p.X.Tick.Marker = labelsWithRoom(ticks, p.X, tile.Size().X)
		p.Y.Label.Text = Shortened(p.Y.Label.Text, p.Y.Label.TextStyle, 0.8*tile.Size().Y)
		width := p.DataCanvas(tile).Size().X
		p.X.Tick.Marker = labelsWithRoom(ticks, p.X, width)
		p.X.Label.Text = Shortened(p.X.Label.Text, p.X.Label.TextStyle, width)
		p.Draw(tile)
	}
}

// Shortened cuts the middle out of each line that is too wide. Names differ, and have their units, at their ends.
func Shortened(label string, style text.Style, width vg.Length) string {
	const mostLetters = 200
	lines := strings.Split(label, "\n")
	for i, line := range lines {
		letters := []rune(line)
		for kept := min(len(letters)-1, mostLetters); kept > 0 && style.Width(lines[i]) > width; kept-- {
			lines[i] = string(letters[:(kept+1)/2]) + "…" + string(letters[len(letters)-kept/2:])
		}
	}
	return strings.Join(lines, "\n")
}

// labelsWithRoom labels every nth tick of a horizontal axis, with the least n at which the labels stay apart.
func labelsWithRoom(ticker plot.Ticker, axis plot.Axis, length vg.Length) plot.Ticker {
	const gap = 5
	style := axis.Tick.Label
	return plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		ticks := slices.Clone(ticker.Ticks(lo, hi))
		var labelled []*plot.Tick
		for i := range ticks {
			if ticks[i].Label != "" {
				ticks[i].Label = Shortened(ticks[i].Label, style, length/2-gap)
				labelled = append(labelled, &ticks[i])
			}
		}
		step := 1
		for i := 0; i+step < len(labelled); i += step {
			a, b := labelled[i], labelled[i+step]
			apart := length * vg.Length(axis.Scale.Normalize(lo, hi, b.Value)-axis.Scale.Normalize(lo, hi, a.Value))
			if apart < (style.Width(a.Label)+style.Width(b.Label))/2+gap {
				step++
				i = -step
			}
		}
		for i, tick := range labelled {
			if i%step != 0 {
				tick.Label = ""
			}
		}
		return ticks
	})
}
