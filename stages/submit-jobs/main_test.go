package main

import (
	"testing"

	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "submit-jobs", main) }
func TestScripts(t *testing.T) { clitest.Run(t, nil) }
