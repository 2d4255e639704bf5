package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts"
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

func parseDimension(value string, least int) (int, error) {
	if value == "last" {
		return importer.Last, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < least {
		return 0, fmt.Errorf("it must be a number from %d on, or last", least)
	}
	return n, nil
}

func setColumns(input *importer.Input, value string) error {
	items, err := parseList(value)
	input.Source.Table.Choose = table.Select(items)
	return err
}

func setKey(input *importer.Input, value string) (err error) {
	input.Keyless, input.Source.Table.Key = value == "none", nil
	if !input.Keyless {
		input.Source.Table.Key, err = parseList(value)
	}
	return err
}

func setMissing(input *importer.Input, value string) error {
	items, err := parseList(value)
	input.AddMissing(items)
	return err
}

// tableSettings returns the settings that any reader of tables has.
func tableSettings() (settings []inputSetting) {
	for _, s := range table.Settings {
		settings = append(settings, inputSetting{s.Name, "`[NAME=]" + s.Value + "` " + s.Usage, false,
			func(input *importer.Input, value string) error { return s.Set(&input.Source.Table, value) }})
	}
	return settings
}

func setSampleAxis(input *importer.Input, value string) (err error) {
	input.SampleAxis, err = parseDimension(value, 0)
	return err
}

func setShape(input *importer.Input, value string) (err error) {
	input.Shape, err = cli.ParseShape(value)
	return err
}

var errNoField = errors.New("it applies to fields, and this is not one")

func setChannelAxis(input *importer.Input, value string) (err error) {
	if !input.IsField && !input.IsMesh {
		return errNoField
	}
	input.ChannelAxis, err = parseDimension(value, 1)
	return err
}

func setAxes(input *importer.Input, value string) (err error) {
	if !input.IsField {
		return errNoField
	}
	input.Axes, err = parseList(value)
	return err
}

func setAlong(input *importer.Input, value string) (err error) {
	input.Along, err = parseList(value)
	switch {
	case input.IsMesh && input.Files == nil:
		return fmt.Errorf("%s matches no mesh file", input.Source)
	case !input.IsField && !input.IsMesh:
		return errNoField
	case input.IsMesh && len(input.Along) > 1:
		return errors.New("a mesh takes one name, for its time")
	}
	return err
}

func setLabels(input *importer.Input, value string) (err error) {
	input.Labels, err = parseList(value)
	return err
}

func setExtent(grids map[string]importer.Grid, value string) error {
	name, ends, _ := strings.Cut(value, "=")
	first, last, _ := strings.Cut(ends, ":")
	last, count, hasCount := strings.Cut(last, ":")
	points, _ := strconv.Atoi(count)
	if hasCount && (points < 2 || points > artifacts.MaxSampleValues) {
		return fmt.Errorf("the number of points must be from 2 to %d", artifacts.MaxSampleValues)
	}
	low, errLow := strconv.ParseFloat(first, 64)
	high, errHigh := strconv.ParseFloat(last, 64)
	if errLow != nil || errHigh != nil || !(low < high) || math.IsInf(high-low, 0) {
		return errors.New("it must read AXIS=LOW:HIGH, with LOW below HIGH")
	}
	grid := grids[name]
	grid.Extent, grid.Points = []float64{low, high}, points
	grids[name] = grid
	return nil
}

func setPeriodic(grids map[string]importer.Grid, value string) error {
	list, ending, _ := strings.Cut(value, "=")
	periodicity, known := map[string]importer.Periodicity{
		"": importer.Periodic, "open": importer.HalfOpen, "closed": importer.Closed,
	}[ending]
	if !known {
		return errors.New("the word after = must be closed or open")
	}
	names, err := parseList(list)
	for _, name := range names {
		grid := grids[name]
		if grid.Periodicity != importer.NotPeriodic {
			return fmt.Errorf("the axis %s is given twice", name)
		}
		grid.Periodicity = periodicity
		grids[name] = grid
	}
	return err
}
