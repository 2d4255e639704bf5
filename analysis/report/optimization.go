package report

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"fnmflow/analysis/optimization"
	"fnmflow/artifacts"
	"fnmflow/fnm/schema"
	"fnmflow/quantity"
)

// optimizationFindings has a finding for each goal of optimize.
func optimizationFindings(ctx context.Context, candidates, solved []*artifacts.Dataset) ([]finding, error) {
	reviews, err := optimization.Reviews(ctx, candidates, solved)
	if err != nil {
		return nil, err
	}
	var findings []finding
	for _, r := range reviews {
		f := finding{Title: "Design: the " + r.Goal.String(), Paragraphs: append(describeBest(r), roundCaveats(r)...)}
		if r.Goal.Others != nil {
			f.Paragraphs = roundCaveats(r)
			if err := f.addFront(r); err != nil {
				return nil, err
			}
		} else if slices.ContainsFunc(r.Rounds, func(round optimization.Round) bool { return round.Solved != nil }) {
			caption := "Each candidate's predicted objective against the solver's, and the best of each round."
			if err := f.addFigure(caption, func(w io.Writer) error { return drawRounds(w, r) }); err != nil {
				return nil, err
			}
		}
		if err := f.addBest(r); err != nil {
			return nil, err
		}
		for i := range r.Rounds {
			f.Grids = append(f.Grids, candidateGrid(r, i+1))
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// describeBest names the best checked candidate, and compares it with the training samples.
func describeBest(r optimization.Review) (paragraphs []string) {
	best, round := optimization.Best(r.Rounds...)
	objective := r.ObjectiveTexts()
	switch {
	case best != nil:
		predicted := r.Rounds[round-1].Predicted[best.Row]
		paragraphs = append(paragraphs, fmt.Sprintf(
			"The best checked candidate is id %d of round %d: the solver gives %s = %s, where the model predicted %s.",
			best.ID, round, r.Goal.Name(), objective(*best), objective(predicted)))
	case slices.ContainsFunc(r.Rounds, func(round optimization.Round) bool { return round.Solved != nil }):
		paragraphs = append(paragraphs,
			"No checked candidate will do: each one failed in the solver or breaks a constraint there.")
	}
	if r.Goal.HasRisk() {
		paragraphs = append(paragraphs, "For a constraint on a probability, the tables give the value that is passed "+
			"with that probability. The true one is the predicted, moved by the model's error in a run of the solver "+
			"at the likeliest scatter that gives it.")
	}
	if r.Training == nil {
		return paragraphs
	}
	var names []string
	for _, data := range r.Training {
		names = append(names, stem(data))
	}
	samples := fmt.Sprintf("the %d training samples (%s)", r.Samples, strings.Join(names, ", "))
	if r.Outside > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf(
			"%d of the %d solved rows of %s lie outside the ranges of the search, and are not compared.",
			r.Outside, r.Outside+r.Samples, strings.Join(names, ", ")))
		if r.Samples == 0 {
			return paragraphs
		}
	}
	if r.Baseline == nil {
		return append(paragraphs, "None of "+samples+" meets the constraints.")
	}
	if r.Goal.Constraints != nil {
		samples += " that meets the constraints"
	}
	text := fmt.Sprintf("The best of %s is id %d of %s, with %s.",
		samples, r.Baseline.ID, stem(r.Baseline.Data), objective(*r.Baseline))
	if best != nil && r.Goal.Better(r.Goal.Value(best.Y), r.Goal.Value(r.Baseline.Y)) {
		text += " The best candidate beats it."
	} else if best != nil {
		text += " No candidate beats it."
	}
	if r.Goal.Broken(r.Unconstrained.Y) != nil {
		text += fmt.Sprintf(" Constraints aside, the best sample has %s.", objective(*r.Unconstrained))
	}
	return append(paragraphs, text)
}

// roundCaveats lists what keeps each round's numbers from being taken as they stand.
func roundCaveats(r optimization.Review) (paragraphs []string) {
	var first *artifacts.Dataset
	if r.Baseline != nil {
		first = r.Baseline.Data
	}
	for i, round := range r.Rounds {
		say := func(format string, args ...any) {
			paragraphs = append(paragraphs, fmt.Sprintf("Round %d: ", i+1)+fmt.Sprintf(format, args...))
		}
		if round.Guard != nil {
			say("the model's %s comes near zero, so the search kept to %v.", round.Guard.Name, round.Guard)
		}
		if round.Solved == nil {
			say("the candidates are unchecked. A search goes where the model errs in its favour, "+
				"so solve %s and add the result to the report.", stem(round.Predicted[0].Data))
			continue
		}
		failed, breaking := 0, 0
		for _, run := range round.Solved {
			if run.Failure != "" {
				failed++
			} else if r.Goal.Broken(run.Y) != nil {
				breaking++
			}
		}
		if failed > 0 {
			say("the solver failed on %d of %d candidates.", failed, len(round.Solved))
		}
		if breaking > 0 {
			say("the solver finds a constraint broken by %d of %d candidates.", breaking, len(round.Solved))
		}
		data := round.Solved[0].Data
		if first == nil {
			first = data
		}
		if !solvedAlike(first, data, quantity.Names(round.Observables)) {
			say("%s was solved with other settings than %s, so their values may not be comparable.",
				stem(data), stem(first))
		}
	}
	return paragraphs
}

// solvedAlike reports whether two data sets fit each other and, if a solver wrote the first too, have the same flags.
func solvedAlike(first, solved *artifacts.Dataset, observables []string) bool {
	want := schema.Of(first, nil, observables)
	want.Priors = nil // a search may have priors of its own
	if want.Check(schema.Of(solved, nil, observables)) != nil {
		return false
	}
	return !strings.HasPrefix(first.Provenance.Stage, "solve-") ||
		maps.Equal(first.Provenance.Settings, solved.Provenance.Settings)
}

// shownTerms lists the values that the goal names, besides the objective itself.
func shownTerms(g optimization.Goal) (terms []optimization.Term) {
	if g.Denominator != nil {
		terms = []optimization.Term{g.Numerator, *g.Denominator}
	}
	for _, o := range g.Others {
		terms = append(terms, o.Numerator)
		if o.Denominator != nil {
			terms = append(terms, *o.Denominator)
		}
	}
	for _, c := range g.Constraints {
		if c.Term != g.Numerator && !slices.Contains(terms, c.Term) {
			terms = append(terms, c.Term)
		}
	}
	return terms
}

func candidateGrid(r optimization.Review, number int) grid {
	round, goal, terms := r.Rounds[number-1], r.Goal, shownTerms(r.Goal)
	writers := []func(optimization.Run) string{r.ObjectiveTexts()}
	g := grid{
		Title:  fmt.Sprintf("Round %d: %s", number, stem(round.Predicted[0].Data)),
		Header: []string{"Id", "Predicted " + goal.Name(), "True"},
	}
	for _, term := range terms {
		g.Header = append(g.Header, "Predicted "+term.Name, "True")
		writers = append(writers, r.Texts(term))
	}
	g.Header = append(g.Header, "Check")
	texts := func(run optimization.Run) (list []string) {
		for _, write := range writers {
			list = append(list, write(run))
		}
		return list
	}
	best, _ := optimization.Best(round)
	for i, predicted := range round.Predicted {
		truth, check := slices.Repeat([]string{noValue}, 1+len(terms)), "unchecked"
		if round.Solved != nil {
			check = checkText(goal, round.Solved[i])
			if round.Solved[i].Failure == "" {
				truth = texts(round.Solved[i])
			}
		}
		row := cells(fmt.Sprint(predicted.ID))
		for k, text := range texts(predicted) {
			row = append(row, cell{Text: text}, cell{Text: truth[k], Best: k == 0 && best != nil && best.Row == i})
		}
		g.Rows = append(g.Rows, append(row, cell{Text: check}))
	}
	return g
}

func checkText(g optimization.Goal, run optimization.Run) string {
	if run.Failure != "" {
		return "failed: " + run.Failure
	}
	var broken []string
	for _, c := range g.Broken(run.Y) {
		broken = append(broken, c.String())
	}
	switch {
	case broken != nil:
		return "breaks " + strings.Join(broken, " and ")
	case g.Constraints != nil:
		return "constraints hold"
	}
	return "solved"
}
