package main

import (
	"testing"

	"fnmflow/stages/internal/clitest"
	"fnmflow/stages/internal/fixture"
)

func TestMain(m *testing.M)    { clitest.Main(m, "export-page", main) }
func TestScripts(t *testing.T) { clitest.Run(t, fixture.Write) }
