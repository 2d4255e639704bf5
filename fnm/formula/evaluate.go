package formula

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fnmflow/fnm/graph"
)

// An evaluator records one formula.
type evaluator struct {
	*Scope
	*syntax
	// counted has the nodes so far, and size the number of their values.
	counted map[*graph.Node]bool
	size    int
}

func (s *Scope) evaluate(text string) (value, error) {
	x, err := s.parse(text, s.longest)
	if err != nil {
		return value{}, err
	}
	for _, w := range x.words {
		if w.kind == nameWord && len(x.words) > 1 && s.isFormulaToo(w.text) {
			return value{}, fmt.Errorf("%q is %w, as a name and a formula of other names; "+
				"put the name in quotes, or blanks into the formula", w.text, ErrAmbiguous)
		}
	}
	return s.record(x)
}

func (s *Scope) record(x *syntax) (value, error) {
	return (&evaluator{Scope: s, syntax: x, counted: map[*graph.Node]bool{}}).value(x.tree)
}

// isFormulaToo reports whether a name such as a-b can be read with shorter names.
func (s *Scope) isFormulaToo(name string) bool {
	x, err := s.parse(name, len(name)-1)
	if err != nil || len(x.words) == 1 {
		return false
	}
	_, err = s.record(x)
	return err == nil
}

// value records a part of the formula, and names it by its text.
func (e *evaluator) value(n ast.Expr) (v value, err error) {
	switch n := n.(type) {
	case *ast.Ident:
		v, err = e.word(e.wordAt(n.Pos()))
	case *ast.ParenExpr:
		v, err = e.value(n.X)
	case *ast.UnaryExpr:
		if v, err = e.value(n.X); err == nil && n.Op == token.SUB {
			v.node = v.node.Scaled(-1)
		}
	case *ast.BinaryExpr:
		v, err = e.binary(n)
	case *ast.CallExpr:
		v, err = e.call(n)
	case *ast.SelectorExpr:
		err = e.unexpected(n.End())
	default:
		err = e.unexpected(n.Pos())
	}
	if err != nil {
		return v, err
	}
	v.Name = e.textOf(n)
	e.count(v.node)
	if e.size > MaxValues {
		return v, fmt.Errorf("it computes over %d values for a sample", MaxValues)
	}
	return v, nil
}

func (e *evaluator) count(n *graph.Node) {
	if e.counted[n] {
		return
	}
	e.counted[n] = true
	e.size += n.Size()
	for _, operand := range n.Operands {
		e.count(operand)
	}
}

func (e *evaluator) values(nodes ...ast.Expr) (values []value, err error) {
	for _, n := range nodes {
		v, err := e.value(n)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

func (e *evaluator) word(w word) (value, error) {
	if w.kind != numberWord {
		return e.find(w.text)
	}
	x, err := strconv.ParseFloat(w.text, 64)
	if err != nil {
		return value{}, fmt.Errorf("%s is too large a number", w.text)
	}
	return number(x), nil
}

func (e *evaluator) binary(n *ast.BinaryExpr) (value, error) {
	if n.Op == powerToken && raise(n) != n {
		return e.value(raise(n))
	}
	left, _ := n.X.(*ast.BinaryExpr)
	isChain := left != nil && n.Op.Precedence() == token.LSS.Precedence() && left.Op.Precedence() == n.Op.Precedence()
	if operators[n.Op] == nil || isChain {
		return value{}, e.unexpected(n.OpPos)
	}
	operands, err := e.values(n.X, n.Y)
	if err != nil {
		return value{}, err
	}
	return e.pointwise(operands, func(x []*graph.Node) *graph.Node { return operators[n.Op](x[0], x[1]) })
}

func (e *evaluator) call(n *ast.CallExpr) (value, error) {
	if place, ok := n.Fun.(*ast.SelectorExpr); ok {
		return e.at(place.X, n.Args)
	}
	w := e.wordAt(n.Fun.Pos())
	if _, isWord := n.Fun.(*ast.Ident); !isWord || w.kind != functionWord {
		return value{}, e.unexpected(n.Lparen)
	}
	if !isFunction(w.text) {
		names := slices.Concat(slices.Collect(maps.Keys(unary)), slices.Collect(maps.Keys(functions)))
		return value{}, fmt.Errorf("no function is called %q; there is %s",
			w.text, strings.Join(slices.Sorted(slices.Values(names)), ", "))
	}
	arguments, err := e.values(n.Args...)
	if err != nil {
		return value{}, err
	}
	f := functionNamed(w.text)
	if len(arguments) < f.least || len(arguments) > f.most {
		return value{}, fmt.Errorf("write %s", f.usage)
	}
	return f.apply(e.Scope, arguments)
}

// at records a field at a place, which has all its coordinates in order, or some by name.
func (e *evaluator) at(field ast.Expr, coordinates []ast.Expr) (value, error) {
	v, err := e.value(field)
	if err != nil {
		return v, err
	}
	directions := Directions(v.Axes)
	if directions == nil {
		return v, fmt.Errorf("%s is no field, so it has no value at a place", v.Name)
	}
	place, named := map[string]float64{}, 0
	for i, n := range coordinates {
		direction := directions[min(i, len(directions)-1)]
		if pair, ok := n.(*ast.BinaryExpr); ok && pair.Op == token.EQL {
			direction, n = e.textOf(pair.X), pair.Y
			named++
		}
		coordinate, err := e.value(n)
		if err != nil {
			return v, err
		}
		x, isConstant := constantOf(coordinate.node)
		if !isConstant {
			return v, errors.New("a place must be a number, and " + coordinate.Name + " varies")
		}
		if slices.Contains(directions, direction) {
			place[direction] = x
		}
	}
	isComplete := named == 0 && len(place) == len(directions) || named > 0 && named == len(coordinates)
	if !isComplete || len(place) < len(coordinates) {
		return v, fmt.Errorf("a place in %s has the coordinates (%s); give all in order, or some as in (%s=0)",
			v.Name, strings.Join(directions, ", "), directions[0])
	}
	return v.at(place, e.sharesAt)
}
