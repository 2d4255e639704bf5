package main

import (
	"testing"

	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "new-experiment", main) }
func TestScripts(t *testing.T) { clitest.Run(t, nil) }
