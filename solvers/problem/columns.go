package problem

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// eitherColumn returns the first of two names that params has a column for.
func eitherColumn(params *artifacts.Dataset, first, second string) (string, error) {
	if params.Has(first) {
		return first, nil
	}
	if _, err := params.Quantities(second); err != nil {
		return "", fmt.Errorf("%w; the solver needs a column %s or %s", err, first, second)
	}
	return second, nil
}

// flatColumn returns a column that holds one list of numbers a row.
func flatColumn(params *artifacts.Dataset, name string) (quantity.Quantity, error) {
	columns, err := params.Quantities(name)
	if err != nil {
		return quantity.Quantity{}, err
	}
	if len(columns[0].Shape()) > 1 {
		return quantity.Quantity{}, errShape(params, columns[0], "be one flat list a row")
	}
	return columns[0], nil
}

func errShape(params *artifacts.Dataset, column quantity.Quantity, must string) error {
	return fmt.Errorf("%s: column %q has shape %v; it must %s", params.Path, column.Name, column.Shape(), must)
}

// checkPrior returns an error if params says that the column of prior, the problem's own, was drawn from another.
func checkPrior(params *artifacts.Dataset, prior quantity.Prior, problem string) error {
	at := slices.IndexFunc(params.Priors, func(p quantity.Prior) bool { return p.Column == prior.Column })
	if at >= 0 && params.Priors[at] != prior {
		return fmt.Errorf("%s: column %q was drawn from another prior (%s), not from that of %s",
			params.Path, prior.Column, params.Priors[at].Describe(), problem)
	}
	if err := prior.Validate(); err != nil {
		return fmt.Errorf("%s: %w", params.Path, err)
	}
	return nil
}
