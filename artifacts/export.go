package artifacts

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"fnmflow/quantity"
)

// exportable is Quantities for a format whose rows all have one length.
func (d *Dataset) exportable(names ...string) ([]quantity.Quantity, error) {
	quantities, err := d.Quantities(names...)
	if at := slices.IndexFunc(quantities, quantity.Quantity.IsOnMesh); at >= 0 {
		return nil, fmt.Errorf("column %q lies on a mesh, and a table or an array cannot hold it", names[at])
	}
	return quantities, err
}

// ExportCSV writes the id (or in its place the key), the status and each value of the named columns as a table.
// NaN is an empty cell.
func (d *Dataset) ExportCSV(ctx context.Context, w io.Writer, names []string) error {
	quantities, err := d.exportable(names...)
	if err != nil {
		return err
	}
	rowNames, err := d.RowNames()
	if err != nil {
		return err
	}
	table, record := csv.NewWriter(w), []string{idColumn, statusColumn}
	for _, name := range quantity.ColumnNames(quantities) {
		record = append(record, SpreadsheetText(name))
	}
	if err := table.Write(record); err != nil {
		return err
	}
	err = d.Scan(names, nil, func(b *Batch) error {
		for row, id := range b.IDs {
			record = append(record[:0], strconv.FormatInt(id, 10), SpreadsheetText(cmp.Or(b.Failures[row], statusOK)))
			if rowNames.texts != nil {
				record[0] = SpreadsheetText(rowNames.texts[b.Rows[row]])
			}
			for c, name := range names {
				bits := 64
				if d.leaves[name].Type == Float32 {
					bits = 32
				}
				for _, v := range b.Sample(c, row) {
					cell := ""
					if !math.IsNaN(v) {
						cell = strconv.FormatFloat(v, 'g', -1, bits)
					}
					record = append(record, cell)
				}
			}
			if err := table.Write(record); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	table.Flush()
	return cmp.Or(err, table.Error())
}

var formulaNumberOrDate = regexp.MustCompile(`^\s*[-+=@]|^[\t\r]|^[\d.][-+\d.,:/eE%]*$`)

// SpreadsheetText puts an apostrophe before text that a spreadsheet would evaluate or convert.
func SpreadsheetText(text string) string {
	if formulaNumberOrDate.MatchString(text) {
		return "'" + text
	}
	return text
}

// ExportNpy writes one column of numbers as a NumPy array, rows first.
func (d *Dataset) ExportNpy(ctx context.Context, w io.Writer, name string) error {
	if _, err := d.exportable(name); err != nil {
		return err
	}
	c := d.leaves[name]
	if _, err := w.Write(NpyHeader(c.Type, append([]int{d.Rows()}, c.Shape()...))); err != nil {
		return err
	}
	var stored []byte
	return d.Scan([]string{name}, nil, func(b *Batch) error {
		stored = c.Type.appendEncoded(stored[:0], b.Values[0])
		_, err := w.Write(stored)
		return cmp.Or(err, ctx.Err())
	})
}

// exportIDs writes the ids, or in their place the keys, as a NumPy array.
func (d *Dataset) exportIDs(w io.Writer) error {
	rowNames, err := d.RowNames()
	if err != nil {
		return err
	}
	if rowNames.texts == nil {
		index, err := d.Read(nil, nil)
		if err != nil {
			return err
		}
		_, err = w.Write(npyHeader("<i8", []int{d.Rows()}))
		return cmp.Or(err, binary.Write(w, binary.LittleEndian, index.IDs))
	}
	width := 1
	for _, text := range rowNames.texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	_, err = w.Write(npyHeader(fmt.Sprint("<U", width), []int{d.Rows()}))
	padded := make([]rune, width)
	for _, text := range rowNames.texts {
		clear(padded[copy(padded, []rune(text)):])
		err = cmp.Or(err, binary.Write(w, binary.LittleEndian, padded))
	}
	return err
}

// ExportNpz writes the named columns, and then id, as an archive of NumPy arrays.
func (d *Dataset) ExportNpz(ctx context.Context, w io.Writer, names []string) error {
	archive := zip.NewWriter(w)
	for _, name := range names {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		if err := d.ExportNpy(ctx, member, name); err != nil {
			return err
		}
	}
	member, err := archive.CreateHeader(&zip.FileHeader{Name: idColumn + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	return cmp.Or(d.exportIDs(member), archive.Close())
}

// NpyHeader returns what comes before the values in an npy file: little-endian, in C order, and float64 or Float32.
func NpyHeader(t Type, shape []int) []byte {
	if t == Int64 {
		return npyHeader("<i8", shape)
	}
	return npyHeader(fmt.Sprint("<f", t.bytes()), shape)
}

// NpyText returns an npy file that holds one text.
func NpyText(text string) []byte {
	runes := []rune(text)
	content, _ := binary.Append(npyHeader(fmt.Sprint("<U", len(runes)), nil), binary.LittleEndian, runes)
	return content
}

func npyHeader(dtype string, shape []int) []byte {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	var lengths []byte
	for _, n := range shape {
		lengths = fmt.Append(lengths, n, ",")
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, lengths)
	text += strings.Repeat(" ", alignment-1-(len(magic)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}
