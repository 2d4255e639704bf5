package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"fnmflow/quantity"
)

const solverAdvice = "solve both alike, or pass --allow-other-solver if they are to count as the same"

func (s Schema) comparePhysics(theirs quantity.Physics) mismatch {
	ours := s.Physics
	nameSolvers := ours.Solvers != nil && theirs.Solvers != nil
	isOurs := func(solver string) bool { return slices.Contains(ours.Solvers, solver) }
	switch {
	case ours.Problem != "" && theirs.Problem != "" && ours.Problem != theirs.Problem:
		return mismatch{"the problem is " + theirs.Problem, ours.Problem, "use data of one problem"}
	case s.AnySolver:
	case nameSolvers && !slices.ContainsFunc(theirs.Solvers, isOurs):
		return mismatch{
			"the runs come from " + strings.Join(theirs.Solvers, " and "),
			"from " + strings.Join(ours.Solvers, " and "), solverAdvice,
		}
	case !nameSolvers && !sameShape(ours.Geometry, theirs.Geometry):
		return mismatch{theirs: "the base shape", advice: solverAdvice}
	case conflict(ours.Symmetries, theirs.Symmetries) || conflict(ours.Homogeneity, theirs.Homogeneity):
		return mismatch{theirs: "the symmetry or scaling law", advice: solverAdvice}
	}
	return mismatch{}
}

// sameShape compares two geometries as far as they are sampled alike. Their numbers of cells only say how finely.
func sameShape(ours, theirs map[string][]float64) bool {
	for name, values := range ours {
		if name != "cells" && len(values) == len(theirs[name]) && !slices.Equal(values, theirs[name]) {
			return false
		}
	}
	return true
}

// conflict reports whether both say something, and not the same.
func conflict[T any](a, b T) bool {
	return !reflect.ValueOf(a).IsZero() && !reflect.ValueOf(b).IsZero() && !reflect.DeepEqual(a, b)
}

// mergePhysics fills in what ours leaves unsaid. If both state their problem, it keeps the laws that both have.
func mergePhysics(ours, theirs quantity.Physics) quantity.Physics {
	complete := ours.Problem != "" && theirs.Problem != ""
	ours.Symmetries = mergeLaw(ours.Symmetries, theirs.Symmetries, complete)
	ours.Homogeneity = mergeLaw(ours.Homogeneity, theirs.Homogeneity, complete)
	ours.ShiftInvariant = mergeLaw(ours.ShiftInvariant, theirs.ShiftInvariant, complete)
	ours.Problem = cmp.Or(ours.Problem, theirs.Problem)
	if ours.Geometry == nil {
		ours.Geometry = theirs.Geometry
	}
	ours.Solvers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours.Solvers, theirs.Solvers))))
	return ours
}

func mergeLaw[T any](ours, theirs T, complete bool) (none T) {
	switch {
	case conflict(ours, theirs) || complete && !reflect.DeepEqual(ours, theirs):
		return none
	case reflect.ValueOf(ours).IsZero():
		return theirs
	}
	return ours
}

// definition returns the observable that defines a column.
func definition(observables []quantity.Observable, column string) (quantity.Observable, bool) {
	at := slices.IndexFunc(observables, func(o quantity.Observable) bool { return o.Column == column })
	if at < 0 {
		return quantity.Observable{}, false
	}
	return observables[at], true
}

// predicts reports whether an observable is one of the outputs, or is computed from one.
func (s Schema) predicts(o quantity.Observable) bool {
	return slices.ContainsFunc(s.Outputs, func(q quantity.Quantity) bool {
		return q.Name == o.Column || slices.Contains(o.Fields, q.Name)
	})
}

func (s Schema) compareObservables(others []quantity.Observable) mismatch {
	for _, o := range s.Observables {
		ours, _ := definition(s.Observables, o.Column)
		theirs, declared := definition(others, o.Column)
		if declared && s.predicts(o) && describe(ours) != describe(theirs) {
			return mismatch{
				fmt.Sprintf("%q is %s", o.Column, describe(theirs)), describe(ours), "solve or import both alike",
			}
		}
	}
	return mismatch{}
}

// describe has all of a definition but its wall, which depends on the grid.
func describe(o quantity.Observable) string {
	text := fmt.Sprintf("the %s of %q", o.Kind, o.Fields)
	if o.At != nil {
		text += fmt.Sprint(" at ", o.At)
	}
	if o.Mach != 0 {
		text += fmt.Sprintf(" at Mach %v and %v degrees", o.Mach, o.Incidence+0)
	}
	return strings.NewReplacer(`["`, `"`, `"]`, `"`, `" "`, `" and "`).Replace(text)
}
