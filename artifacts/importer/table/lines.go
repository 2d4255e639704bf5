package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	maxLineBytes = 64 << 20
	maxColumns   = 5_000_000
	maxCellLines = 100
)

// lines reads text a line at a time, and keeps the lines that have been looked at until they are dropped.
type lines struct {
	scanner *bufio.Scanner
	ahead   []string
	dropped int
	isSheet bool
	err     error
}

func newLines(text io.Reader, isSheet bool) *lines {
	start, err := io.ReadAll(io.LimitReader(text, 4<<20))
	// The library looks at 1024 bytes, and takes ASCII for Windows-1252. So it is shown the first that are not ASCII.
	sample := bytes.TrimLeftFunc(start, func(r rune) bool { return r < 0x80 })
	encoding, _, _ := charset.DetermineEncoding(slices.Concat(sample, []byte("é\n")), "")
	decoder := transform.Chain(unicode.BOMOverride(encoding.NewDecoder()), runes.ReplaceIllFormed())
	scanner := bufio.NewScanner(transform.NewReader(io.MultiReader(bytes.NewReader(start), text), decoder))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) { // at LF, CRLF or CR
		for end := searched; end < len(data); end++ {
			if c := data[end]; c <= '\r' && (c == '\n' || c == '\r' && end+1 < len(data) && data[end+1] != '\n') {
				searched = 0
				return end + 1, bytes.TrimSuffix(data[:end], []byte("\r")), nil
			}
		}
		searched = max(len(data)-1, 0)
		if atEOF {
			return bufio.ScanLines(data, true)
		}
		return 0, nil, nil
	})
	return &lines{scanner: scanner, isSheet: isSheet, err: err}
}

// has reports whether there is a line at a position in ahead, and reads up to it.
func (l *lines) has(at int) bool {
	for at >= len(l.ahead) && l.err == nil && l.scanner.Scan() {
		l.ahead = append(l.ahead, l.scanner.Text())
	}
	if l.err == nil {
		l.err = l.scanner.Err()
	}
	if errors.Is(l.err, bufio.ErrTooLong) {
		l.err = fmt.Errorf("has a line of more than %d MiB, which is the limit", maxLineBytes>>20)
	}
	return at < len(l.ahead) && l.err == nil
}

func (l *lines) drop(n int) {
	l.dropped += n
	if n == len(l.ahead) {
		l.ahead, n = l.ahead[:0], 0
	}
	l.ahead = l.ahead[n:]
}

// record splits the line at a position in ahead, into the memory of cells. A quoted cell goes on in the next lines only
// if it is closed there, and takes in no row of numbers.
func (l *lines) record(cells []string, at int, delimiter rune) record {
	r := split(cells, l.ahead[at], delimiter)
	r.line, r.lines = l.dropped+at+1, 1
	if r.written > maxColumns {
		l.err = fmt.Errorf("line %d has more than %d columns, which is the limit", r.line, maxColumns)
	}
	if l.isSheet { // whose rows have no end
		r.written = maxColumns
	}
	for n, quotes, size := 0, 0, 0; r.isOpen && n < maxCellLines && size < maxLineBytes && l.has(at+n); n++ {
		size += len(l.ahead[at+n])
		quotes += strings.Count(l.ahead[at+n], `"`)
		if quotes%2 == 1 {
			continue
		}
		joined := split(nil, strings.Join(l.ahead[at:at+n+1], "\n"), delimiter)
		for i, cell := range joined.cells {
			for _, line := range strings.Split(cell, "\n")[1:] {
				inner := split(nil, line, delimiter)
				isRow := inner.written >= max(joined.written-1, 2) && inner.values() > 0
				joined.isOpen = joined.isOpen || isRow
			}
			joined.cells[i] = oneLine.Replace(cell)
		}
		if joined.isOpen {
			break
		}
		joined.line, joined.lines = r.line, n+1
		return joined
	}
	return r
}
