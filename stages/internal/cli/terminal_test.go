package cli

import (
	"testing"

	"github.com/sirupsen/logrus"
)

func TestALabelCannotDriveTheTerminal(t *testing.T) {
	entry := &logrus.Entry{Level: logrus.InfoLevel, Message: "y\x1b[31m", Data: logrus.Fields{"a\r": "\u009b"}}
	line, err := (&terminal{stage: "s"}).Format(entry)
	if want := `s: y\x1b[31m a\r=\u009b` + "\n"; err != nil || string(line) != want {
		t.Errorf("got %q and %v, want %q", line, err, want)
	}
}
