package formats

import (
	"strings"
	"testing"

	"fnmflow/artifacts/importer/table"
)

func TestAFrameGivesTheSameResultFromEachFormat(t *testing.T) {
	choose := func(items ...string) func([]string, int) ([]int, error) { return table.Select(items) }
	for _, name := range []string{"frame.csv", "frame.xlsx", "polars.arrow", "decimals.parquet", "pandas.parquet"} {
		for _, c := range []struct {
			options table.Options
			want    string
		}{
			{table.Options{Choose: choose("2-4")}, whole},
			{table.Options{Choose: choose("c", "id")}, "[2 2] [2 11 5 12]"},
			{table.Options{Choose: choose("gap"), AllowNaN: true}, "[2 1] [NaN -0.25]"},
			{table.Options{Choose: choose("gap")}, `column "gap" holds ""`},
			{table.Options{Choose: choose("7")}, "it has the positions 1-6"},
			{table.Options{AllowNaN: true}, `column "note" holds "x"`},
		} {
			if got := outcomeOf(t, sample(t, name), Source{Table: c.options}); !strings.Contains(got, c.want) {
				t.Errorf("%s gives %s, want %s", name, got, c.want)
			}
		}
	}
}

func TestADecimalCommaLeavesStoredNumbersAlone(t *testing.T) {
	options := table.Options{Choose: table.Select([]string{"gap"}), AllowNaN: true, Decimal: ','}
	for _, name := range []string{"frame.xlsx", "polars.arrow"} {
		if got := outcomeOf(t, sample(t, name), Source{Table: options}); got != "[2 1] [NaN -0.25]" {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestAStoredNumberIsNeverTakenForThousands(t *testing.T) {
	for decimal, want := range map[rune]string{0: "one decimal mark", ',': "[2 2] [10.5 1.234 2500 2.125]"} {
		source := Source{Key: "mixed", Table: table.Options{Decimal: decimal}}
		got := outcomeOf(t, sample(t, "sheets.xlsx"), source)
		if !strings.Contains(got, want) {
			t.Errorf("the mark %q gives %s, want %s", decimal, got, want)
		}
	}
}

func TestATotalRowIsNoSampleInAnyFormat(t *testing.T) {
	for _, name := range []string{"total.parquet", "total.xlsx"} {
		options := table.Options{Choose: table.Select([]string{"2-4"})}
		if got := outcomeOf(t, sample(t, name), Source{Table: options}); got != whole {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestAWorkbookSaysWhatItsCellsHold(t *testing.T) {
	for sheet, want := range map[string]string{
		"":         `choose one as FILE:KEY from "dates", "formulas"`,
		"other":    `has no sheet "other"`,
		"dates":    `holds "2020-01-02T00:00:00", which is not a number`,
		"formulas": "has formulas that were never calculated",
	} {
		if got := outcome(t, sample(t, "sheets.xlsx"), sheet); !strings.Contains(got, want) {
			t.Errorf("the sheet %q gives %s, want %s", sheet, got, want)
		}
	}
}

func TestAFrameThatIsCutOffSaysSo(t *testing.T) {
	for _, name := range []string{"frame.xlsx", "polars.arrow", "decimals.parquet"} {
		content := sample(t, name)
		for _, length := range []int{20, len(content) / 2, len(content) - 1} {
			if got := outcome(t, content[:length], ""); !strings.Contains(got, "is cut off") {
				t.Errorf("the first %d bytes of %s give %s", length, name, got)
			}
		}
	}
}
