package inference

import (
	"github.com/sirupsen/logrus"

	"fnmflow/fnm"
)

// outsideColumn holds the Fraction of each row's fnm.Excess.
const outsideColumn = "outside_range"

// A rangeWatch counts the rows that lie far from the training data, and keeps the farthest.
type rangeWatch struct {
	count int
	row   string
	worst fnm.Excess
}

func (w *rangeWatch) add(excess fnm.Excess, describeRow func() string) {
	if excess.Fraction > 0 {
		w.count++
	}
	if excess.Fraction > w.worst.Fraction {
		w.row, w.worst = describeRow(), excess
	}
}

func (w *rangeWatch) log(rows int, path string) {
	if w.count > 0 && rows == 1 && isMeshFile(path) {
		logrus.Warnf("%s lies far from the training data: %v", path, w.worst)
	} else if w.count > 0 {
		logrus.Warnf("%d of %d rows lie far from the training data (see %s); farthest is %s, where %v",
			w.count, rows, outsideColumn, w.row, w.worst)
	}
}
