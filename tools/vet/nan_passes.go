package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

var nanPasses = &analysis.Analyzer{
	Name: "nanpasses",
	Doc:  "a comparison of floats that decides whether a test fails makes it fail on NaN",
	Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			checkFile(pass, file)
		}
		return nil, nil
	},
}

func checkFile(pass *analysis.Pass, file *ast.File) {
	c := nanChecker{pass, map[types.Object]ast.Expr{}}
	for node := range ast.Preorder(file) {
		switch s := node.(type) {
		case *ast.AssignStmt:
			c.define(s)
		case *ast.IfStmt:
			if first, ok := s.Init.(*ast.AssignStmt); ok {
				c.define(first)
			}
			if c.failsTest(s.Body.List) {
				c.check(s.Cond, true)
			}
		case *ast.CaseClause:
			if c.failsTest(s.Body) {
				for _, condition := range s.List {
					c.check(condition, true)
				}
			}
		}
	}
}

type nanChecker struct {
	*analysis.Pass
	definitions map[types.Object]ast.Expr // of the variables so far, so that a named condition is checked too
}

func (c nanChecker) define(s *ast.AssignStmt) {
	if s.Tok != token.DEFINE || len(s.Lhs) != len(s.Rhs) {
		return
	}
	for i, target := range s.Lhs {
		if variable := c.TypesInfo.Defs[target.(*ast.Ident)]; variable != nil {
			c.definitions[variable] = s.Rhs[i]
		}
	}
}

// failsTest reports whether one of the statements is t.Error, t.Fatal or the like, for any t with those methods.
func (c nanChecker) failsTest(statements []ast.Stmt) bool {
	return slices.ContainsFunc(statements, func(s ast.Stmt) bool {
		if s, ok := s.(*ast.ExprStmt); ok {
			method := callee(s.X)
			failing := []string{"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
			if method != nil && slices.Contains(failing, method.Sel.Name) {
				failNow, _, _ := types.LookupFieldOrMethod(c.TypesInfo.TypeOf(method.X), true, nil, "FailNow")
				return failNow != nil
			}
		}
		return false
	})
}

// check reports the comparisons that let NaN pass, in a condition that fails the test when it equals failing.
// An ordering of NaN is false, so it is safe only where false fails.
func (c nanChecker) check(condition ast.Expr, failing bool) {
	switch e := ast.Unparen(condition).(type) {
	case *ast.Ident:
		if definition, ok := c.definitions[c.TypesInfo.Uses[e]]; ok && contains(definition, isCallOf("math.Abs")) {
			c.check(definition, failing)
		}
	case *ast.UnaryExpr:
		c.check(e.X, !failing)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND, token.LOR:
			c.check(e.X, failing)
			c.check(e.Y, failing)
		case token.LSS, token.LEQ, token.GTR, token.GEQ:
			basic, ok := c.TypesInfo.TypeOf(e.X).Underlying().(*types.Basic)
			if failing && ok && basic.Info()&types.IsFloat != 0 {
				c.Reportf(e.Pos(), "this passes on NaN; use package expect, or write a bound as !(x <= limit)")
			}
			if contains(e, skipsNaN) {
				c.Reportf(e.Pos(), "gonum's extremes skip NaN; use slices.Max, slices.Min or expect.MaxDifference")
			}
		}
	}
}

// skipsNaN matches floats.Max, floats.Min, and floats.Distance in the maximum norm.
func skipsNaN(node ast.Node) bool {
	if isCallOf("floats.Distance")(node) {
		return contains(node, isCallOf("math.Inf"))
	}
	return isCallOf("floats.Max")(node) || isCallOf("floats.Min")(node)
}

func isCallOf(name string) func(ast.Node) bool {
	return func(node ast.Node) bool {
		function := callee(node)
		return function != nil && types.ExprString(function) == name
	}
}

// callee returns the x.f of a call x.f(...), and nil for any other node.
func callee(node ast.Node) *ast.SelectorExpr {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return nil
	}
	function, _ := call.Fun.(*ast.SelectorExpr)
	return function
}
