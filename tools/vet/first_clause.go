package main

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

var firstClause = &analysis.Analyzer{
	Name: "firstclause",
	Doc:  "the first clause of an if or a switch only makes what its condition tests",
	Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			for node := range ast.Preorder(file) {
				clause, conditions := clauseAndConditions(node)
				if clause != nil && !isTested(clause, conditions) {
					pass.Reportf(clause.Pos(), "the condition does not test this first clause; give it its own line")
				}
			}
		}
		return nil, nil
	},
}

// clauseAndConditions returns the first clause of an if or a switch, and all that the statement branches on.
func clauseAndConditions(node ast.Node) (clause ast.Stmt, conditions []ast.Expr) {
	switch s := node.(type) {
	case *ast.IfStmt:
		for branch := s; branch != nil; branch, _ = branch.Else.(*ast.IfStmt) {
			conditions = append(conditions, branch.Cond)
		}
		return s.Init, conditions
	case *ast.SwitchStmt:
		if s.Tag != nil {
			return s.Init, []ast.Expr{s.Tag}
		}
		return s.Init, caseExpressions(s)
	}
	return nil, nil
}

// isTested reports whether the conditions read every value that the clause assigns. Of the results of one
// expression, as in v, ok := m[k], one is enough.
func isTested(clause ast.Stmt, conditions []ast.Expr) bool {
	isRead := func(target ast.Expr) bool {
		isTarget := func(node ast.Node) bool {
			e, ok := node.(ast.Expr)
			return ok && types.ExprString(e) == types.ExprString(target)
		}
		return slices.ContainsFunc(conditions, func(c ast.Expr) bool { return contains(c, isTarget) })
	}
	switch s := clause.(type) {
	case *ast.IncDecStmt:
		return isRead(s.X)
	case *ast.AssignStmt:
		if len(s.Rhs) == 1 {
			return slices.ContainsFunc(s.Lhs, isRead)
		}
		return !slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool { return !isRead(target) })
	}
	return false
}
