package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
)

// maxWorkbookBytes bounds the unpacked size of a workbook, all of which is held in memory.
const maxWorkbookBytes = 1 << 30

// A workbook is an xlsx file. Its numbers are read as they are stored, not as they are shown.
type workbook struct {
	*excelize.File
	// hasStaleFormulas says that a library wrote formulas, and left their results empty or 0 for Excel to calculate.
	hasStaleFormulas bool
	// decimal is the mark that the user states for numbers that are stored as text.
	decimal rune
}

// readWorkbook reads the sheet that the key names, or the only one that is visible and has numbers.
func (s Source) readWorkbook(files *array.Files, data *io.SectionReader, archive *zip.Reader) (*array.Array, error) {
	book, err := openWorkbook(data, archive)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	book.decimal = s.Table.Decimal
	sheet, err := book.choose(s)
	if err != nil {
		return nil, err
	}
	a, err := table.ReadRows(files, func(yield func([]string, error) bool) {
		if err := book.visit(sheet, func(cells []string) bool { return yield(cells, nil) }); err != nil {
			yield(nil, damaged(err))
		}
	}, s.Table)
	switch {
	case errors.Is(err, table.ErrNotANumber) && strings.Contains(err.Error(), `"=`):
		return nil, fmt.Errorf("sheet %q has formulas that were never calculated, so open and save it in a "+
			"spreadsheet program: %s", sheet, err.Error())
	case err != nil:
		return nil, fmt.Errorf("sheet %q: %w", sheet, err)
	}
	a.Origin = fmt.Sprintf("Excel sheet %q, %s", sheet, a.Origin)
	return a, nil
}

func openWorkbook(data *io.SectionReader, archive *zip.Reader) (workbook, error) {
	var size uint64
	for _, member := range archive.File {
		size += min(member.UncompressedSize64, maxWorkbookBytes+1)
	}
	if size > maxWorkbookBytes {
		return workbook{}, fmt.Errorf("unpacks to more than the limit of %d GiB; save the sheet as CSV",
			maxWorkbookBytes>>30)
	}
	for _, member := range archive.File { // excelize takes damage for the end of a sheet
		if err := unzipTo(io.Discard, member); err != nil {
			return workbook{}, err
		}
	}
	file, err := excelize.OpenReader(rest(data, 0),
		excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return workbook{}, damaged(err)
	}
	book := workbook{File: file}
	calculation, err := file.GetCalcProps()
	if calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad {
		for _, part := range file.Pkg.Range {
			content, _ := part.([]byte)
			book.hasStaleFormulas = book.hasStaleFormulas || bytes.Contains(content, []byte("</f>"))
		}
	}
	return book, damaged(err)
}

// numberCell matches a number, also one that is stored as text, and a formula without a result.
var numberCell = regexp.MustCompile(`^[-+.]*\d[-+\d.,eE%]*$|^=`)

func (b workbook) choose(s Source) (string, error) {
	sheets := b.GetSheetList()
	if s.Key != "" {
		if !slices.Contains(sheets, s.Key) {
			return "", fmt.Errorf("has no sheet %q; it has %s", s.Key, lists.Quote(sheets))
		}
		return s.Key, nil
	}
	sheets = slices.DeleteFunc(sheets, func(sheet string) bool {
		isVisible, _ := b.GetSheetVisible(sheet)
		hasNumber := false
		_ = b.visit(sheet, func(cells []string) bool { // a sheet that is a chart has no cells
			hasNumber = slices.ContainsFunc(cells, numberCell.MatchString)
			return !hasNumber
		})
		return !isVisible || !hasNumber
	})
	switch {
	case len(sheets) == 0:
		return "", errors.New("is a workbook with no numbers on its visible sheets")
	case len(sheets) == 1:
		return sheets[0], nil
	case slices.Contains(sheets, s.Default):
		return s.Default, nil
	}
	return "", fmt.Errorf("has several sheets; choose one as FILE:KEY from %s", lists.Quote(sheets))
}

// shownAsDate matches a date or a time, which a sheet stores as a number of days.
var shownAsDate = regexp.MustCompile(
	`\d:\d\d|\d[-/]\d+[-/]\d|^\d\d?\.\d\d?\.\d{2,4}$|, \d{4}$|` +
		`\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`)

// visit gives each row to more, until that returns false. As in a CSV file, a date is not a number.
func (b workbook) visit(sheet string, more func(cells []string) bool) error {
	const datedRows = 200 // in which the columns of dates are looked for, as formatting is slow
	stored, err := b.Rows(sheet)
	if err != nil {
		return err
	}
	formatted, err := b.Rows(sheet)
	if err != nil {
		return err
	}
	isDate := map[int]bool{}
	for row := 1; stored.Next(); row++ {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		var shown []string
		if row <= datedRows && formatted.Next() {
			shown, _ = formatted.Columns() // it has just been read without an error
		}
		for at, cell := range cells {
			days, err := strconv.ParseFloat(cell, 64)
			if at < len(shown) && err == nil {
				isDate[at] = shownAsDate.MatchString(shown[at])
			}
			if err == nil && isDate[at] {
				date, _ := excelize.ExcelDateToTime(days, false) // a negative one is no number either
				cells[at] = date.Format("2006-01-02T15:04:05")
			} else if err == nil && !b.isText(sheet, at+1, row) {
				cells[at] = spell(cell, b.decimal)
			}
			if formula := b.staleFormula(sheet, at+1, row); formula != "" {
				cells[at] = "=" + formula
			}
		}
		if !more(cells) {
			return nil
		}
	}
	return stored.Error()
}

// isText reports whether a cell is stored as text. That takes long to tell, and matters only beside decimal commas.
func (b workbook) isText(sheet string, column, row int) bool {
	if b.decimal != ',' {
		return false
	}
	name, _ := excelize.CoordinatesToCellName(column, row) // the cell exists
	kind, _ := b.GetCellType(sheet, name)
	return kind == excelize.CellTypeSharedString || kind == excelize.CellTypeInlineString
}

func (b workbook) staleFormula(sheet string, column, row int) string {
	if !b.hasStaleFormulas {
		return ""
	}
	name, _ := excelize.CoordinatesToCellName(column, row) // the cell exists
	formula, _ := b.GetCellFormula(sheet, name)
	return formula
}
