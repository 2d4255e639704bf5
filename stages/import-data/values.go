package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/table"
	"fnmflow/stages/internal/cli"
)

// parseList reads names between commas. A name that holds a comma stands in double quotes.
func parseList(value string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(value))
	reader.TrimLeadingSpace = true
	items, err := reader.Read()
	if err != nil || slices.Contains(items, "") {
		return nil, errors.New(`it must be a list such as a,b,"c,d"`)
	}
	return items, nil
}

func parseChoice[T any](value string, choices map[string]T) (T, error) {
	choice, ok := choices[value]
	if !ok {
		return choice, fmt.Errorf("the choices are %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}

// parseCount reads a whole number from least on, or a word that stands for special.
func parseCount(value string, least int, word string, special int) (int, error) {
	if value == word {
		return special, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < least {
		return 0, fmt.Errorf("it must be a number from %d on, or %s", least, word)
	}
	return n, nil
}

func setColumns(input *importer.Input, value string) error {
	items, err := parseList(value)
	input.Source.Table.Choose = table.Select(items)
	return err
}

func setHeader(input *importer.Input, value string) (err error) {
	input.Source.Table.Header, err = parseCount(value, 1, "none", table.NoHeader)
	return err
}

func setDelimiter(input *importer.Input, value string) (err error) {
	input.Source.Table.Delimiter, err = parseChoice(value, table.Delimiters)
	return err
}

func setDecimal(input *importer.Input, value string) (err error) {
	input.Source.Table.Decimal, err = parseChoice(value, map[string]rune{"point": '.', "comma": ','})
	return err
}

func setSampleAxis(input *importer.Input, value string) (err error) {
	input.SampleAxis, err = parseCount(value, 0, "last", importer.Last)
	return err
}

func setShape(input *importer.Input, value string) (err error) {
	input.Shape, err = cli.ParseShape(value)
	return err
}

var errNoField = errors.New("it applies to fields, and this is not one")

func setChannelAxis(input *importer.Input, value string) (err error) {
	if !input.IsField {
		return errNoField
	}
	input.ChannelAxis, err = parseCount(value, 1, "last", importer.Last)
	return err
}

func setAxes(input *importer.Input, value string) (err error) {
	if !input.IsField {
		return errNoField
	}
	input.Axes, err = parseList(value)
	return err
}

func setLabels(input *importer.Input, value string) (err error) {
	input.Labels, err = parseList(value)
	return err
}

func setExtent(grids map[string]importer.Grid, value string) error {
	name, ends, _ := strings.Cut(value, "=")
	first, last, _ := strings.Cut(ends, ":")
	low, errLow := strconv.ParseFloat(first, 64)
	high, errHigh := strconv.ParseFloat(last, 64)
	if errLow != nil || errHigh != nil || !(low < high) || math.IsInf(high-low, 0) {
		return errors.New("it must read AXIS=LOW:HIGH, with LOW below HIGH")
	}
	grid := grids[name]
	grid.Extent = []float64{low, high}
	grids[name] = grid
	return nil
}

func setPeriodic(grids map[string]importer.Grid, value string) error {
	list, ending, isStated := strings.Cut(value, "=")
	names, err := parseList(list)
	periodicity := importer.Periodic
	if isStated && err == nil {
		periodicity, err = parseChoice(ending, map[string]importer.Periodicity{"open": importer.HalfOpen, "closed": importer.Closed})
	}
	for _, name := range names {
		grid := grids[name]
		grid.Periodicity = periodicity
		grids[name] = grid
	}
	return err
}
