package artifacts

import (
	"cmp"
	"context"
	"slices"
)

// CopyRows starts a data set at path with the given rows, at least one, and all of d's columns and declarations. The
// caller must Commit or Discard it.
func (d *Dataset) CopyRows(ctx context.Context, path string, rows []int, provenance Provenance) (*Writer, error) {
	names, err := d.RowNames()
	if err != nil {
		return nil, err
	}
	copied := slices.DeleteFunc(slices.Clone(d.Columns), func(c Column) bool {
		return c.Name == idColumn && (names.ids != nil || names.texts != nil) || c.Name == keyColumn && c.Type == Text
	})
	header := d.Header
	header.Columns, header.Provenance = names.Extend(copied), provenance
	w, err := Create(path, header)
	if err != nil {
		return nil, err
	}
	if err := w.appendRows(ctx, d, copied, rows, names); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// appendRows copies some columns of d's rows, or of all its rows for nil.
func (w *Writer) appendRows(ctx context.Context, d *Dataset, columns []Column, rows []int, names RowNames) (err error) {
	var sampled []string
	var integers [][]int64
	var texts [][]string
	for _, c := range columns {
		switch c.Type {
		case Int64:
			integers = append(integers, nil)
			integers[len(integers)-1], err = d.Integers(c.Name)
		case Text:
			texts = append(texts, nil)
			texts[len(texts)-1], err = d.Texts(c.Name)
		default:
			sampled = append(sampled, c.Name)
		}
		if err != nil {
			return err
		}
	}
	return d.Scan(sampled, rows, func(b *Batch) error {
		for i, position := range b.Rows {
			row := Row{ID: b.IDs[i], Failure: b.Failures[i], Values: b.Samples(i)}
			for _, column := range integers {
				row.Integers = append(row.Integers, column[position])
			}
			for _, column := range texts {
				row.Texts = append(row.Texts, column[position])
			}
			if err := cmp.Or(w.Append(names.Apply(row, position)), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}
