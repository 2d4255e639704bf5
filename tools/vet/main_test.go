package main

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

func TestAnalyzers(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), firstClause, "clauses")
	analysistest.Run(t, analysistest.TestData(), nanPasses, "comparisons")
}
