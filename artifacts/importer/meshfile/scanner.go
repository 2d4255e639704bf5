package meshfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A numberType is the way in which a file stores a number.
type numberType struct {
	kind byte // 'i', 'u' or 'f'
	size int  // in bytes
}

var (
	uint8Type   = numberType{'u', 1}
	int32Type   = numberType{'i', 4}
	uint64Type  = numberType{'u', 8}
	float32Type = numberType{'f', 4}
	float64Type = numberType{'f', 8}
)

// A scanner reads numbers, as text or in binary, and lines. After its first error it returns zeros, so a loop over a
// count from the file must take that count from [scanner.count].
type scanner struct {
	data      []byte
	at        int
	binary    bool
	bigEndian bool
	err       error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.data)
}

// check fails if there is an error.
func (s *scanner) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

func (s *scanner) failf(format string, arguments ...any) {
	if s.err == nil {
		s.fail(fmt.Errorf(format, arguments...))
	}
}

// unexpected fails on some text that has just been read.
func (s *scanner) unexpected(found, wanted string) {
	switch {
	case s.err != nil:
	case s.at == len(s.data):
		s.fail(errCutOff)
	default:
		line := 1 + bytes.Count(s.data[:max(s.at-1, 0)], []byte("\n"))
		s.failf("line %d has %.30q in place of %s", line, strings.Clone(found), wanted)
	}
}

// more skips white space, and reports whether anything follows.
func (s *scanner) more() bool {
	for s.at < len(s.data) && s.data[s.at] <= ' ' {
		s.at++
	}
	return s.at < len(s.data)
}

func (s *scanner) word() []byte {
	if !s.more() {
		s.fail(errCutOff)
	}
	start := s.at
	for s.at < len(s.data) && s.data[s.at] > ' ' {
		s.at++
	}
	return s.data[start:s.at]
}

// expect reads the given words, in any case.
func (s *scanner) expect(words ...string) {
	for _, want := range words {
		if word := s.word(); !bytes.EqualFold(word, []byte(want)) {
			s.unexpected(string(word), want)
		}
	}
}

// skip reads a word if it comes next, in any case.
func (s *scanner) skip(word string) bool {
	ahead := *s
	if !ahead.more() || !bytes.EqualFold(ahead.word(), []byte(word)) {
		return false
	}
	*s = ahead
	return true
}

// line returns the rest of the line, without white space at its end.
func (s *scanner) line() []byte {
	if s.at == len(s.data) {
		s.fail(errCutOff)
	}
	line, rest, _ := bytes.Cut(s.data[s.at:], []byte("\n"))
	s.at = len(s.data) - len(rest)
	return bytes.TrimRight(line, " \t\r")
}

// take returns the next n bytes, or none.
func (s *scanner) take(n int) []byte {
	if n < 0 || n > len(s.data)-s.at {
		s.fail(errCutOff)
		return nil
	}
	s.at += n
	return s.data[s.at-n : s.at]
}

// parse returns the number that some text stands for.
func (s *scanner) parse(text []byte) float64 {
	whole := 0
	for i, digit := range text { // most numbers are indices
		if digit < '0' || digit > '9' || i == 15 {
			break
		}
		whole = 10*whole + int(digit-'0')
		if i == len(text)-1 {
			return float64(whole)
		}
	}
	x, err := strconv.ParseFloat(string(text), 64)
	if err == nil {
		return x
	}
	if bytes.HasPrefix(bytes.ToLower(text), []byte("-nan")) { // as C prints it
		return math.NaN()
	}
	s.unexpected(string(text), "a number")
	return 0
}

// number reads one number. Text of single precision is rounded to it, so that it equals the same file in binary.
func (s *scanner) number(t numberType) float64 {
	if !s.binary {
		x := s.parse(s.word())
		if t == float32Type {
			return float64(float32(x))
		}
		return x
	}
	var padded [8]byte
	copy(padded[:], s.take(t.size))
	spare := 64 - 8*t.size
	bits := binary.LittleEndian.Uint64(padded[:])
	if s.bigEndian {
		bits = binary.BigEndian.Uint64(padded[:]) >> spare
	}
	switch {
	case t.kind == 'i':
		return float64(int64(bits<<spare) >> spare)
	case t.kind == 'u':
		return float64(bits)
	case t.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// whole returns x, which must be a whole number within ±limit.
func (s *scanner) whole(x, limit float64) int {
	if !(math.Abs(x) <= limit) || x != math.Trunc(x) {
		s.failf("it has %v in place of an index or a count", x)
		return 0
	}
	return int(x)
}

// integer reads a whole number.
func (s *scanner) integer(t numberType) int { return s.whole(s.number(t), 1<<53) }

// textInteger reads a whole number that is text even in a binary file.
func (s *scanner) textInteger() int { return s.whole(s.parse(s.word()), 1<<53) }

// count returns n if the rest of the file can hold so many things of at least the given bytes, and else 0.
func (s *scanner) count(n, bytesEach int) int {
	switch {
	case n < 0:
		s.failf("it has the count %d", n)
	case n > (len(s.data)-s.at)/max(bytesEach, 1):
		s.failf("%w: %d entries are announced, and %d bytes follow", errCutOff, n, len(s.data)-s.at)
	default:
		return n
	}
	return 0
}

// numbers reads n numbers.
func numbers[T float64 | int32](s *scanner, n int, t numberType) []T {
	bytesEach := 1
	if s.binary {
		bytesEach = t.size
	}
	values := make([]T, s.count(n, bytesEach))
	_, isIndex := any(values).([]int32)
	for i := 0; i < len(values) && s.err == nil; i++ {
		x := s.number(t)
		if isIndex {
			x = float64(s.whole(x, math.MaxInt32))
		}
		values[i] = T(x)
	}
	return values
}
