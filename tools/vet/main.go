// Vet checks the two rules of the project's style for which golangci-lint has no linter:
//
//	go run ./tools/vet ./quantity/...
package main

import (
	"go/ast"

	"golang.org/x/tools/go/analysis/multichecker"
)

func main() { multichecker.Main(firstClause, nanPasses) }

// contains reports whether any node of the tree matches.
func contains(tree ast.Node, matches func(ast.Node) bool) bool {
	for node := range ast.Preorder(tree) {
		if matches(node) {
			return true
		}
	}
	return false
}

// caseExpressions returns the expressions of all cases of a switch.
func caseExpressions(s *ast.SwitchStmt) []ast.Expr {
	var all []ast.Expr
	for _, clause := range s.Body.List {
		all = append(all, clause.(*ast.CaseClause).List...)
	}
	return all
}
