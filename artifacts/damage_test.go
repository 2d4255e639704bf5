package artifacts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"fnmflow/internal/durable"
)

// readEverything returns the header and the rows of a data set with numeric columns.
func readEverything(path string) (any, error) {
	d, err := OpenWithMeshes(path)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	var names []string
	for _, c := range d.Columns {
		names = append(names, c.Name)
	}
	rows, err := d.Read(names, nil)
	return []any{d.Header, rows}, err
}

func readAsModel(path string) (any, error) { return ReadModel(path) }

// forEachFlip changes each byte of the file in turn, by a seeded mask, and calls visit while it is changed.
func forEachFlip(t *testing.T, path string, visit func(at int)) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	check(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for at, original := range contentOf(t, path) {
		_, err := f.WriteAt([]byte{original ^ byte(1+random.IntN(255))}, int64(at))
		check(t, err)
		visit(at)
		_, err = f.WriteAt([]byte{original}, int64(at))
		check(t, err)
	}
	check(t, f.Close())
}

// forEachCut takes off the file's last byte until none is left, and calls visit after each.
func forEachCut(t *testing.T, path string, visit func(size int)) {
	t.Helper()
	for size := range slices.Backward(contentOf(t, path)) {
		check(t, os.Truncate(path, int64(size)))
		visit(size)
	}
}

func TestEveryFlipAndTruncationIsNamedOrHarmless(t *testing.T) {
	for path, read := range map[string]func(string) (any, error){
		writeExample(t, 5, 3):                   readEverything,
		writeModel(t, exampleModel(1)):          readAsModel,
		fileWith(t, contentOf(t, pinnedPlates)): readEverything,
	} {
		want, err := read(path)
		check(t, err)
		if size := len(contentOf(t, path)); size < 1000 {
			t.Fatalf("%s has %d bytes, too few for 1000 flips and 1000 truncations", path, size)
		}
		forEachFlip(t, path, func(at int) {
			if got, err := read(path); err != nil {
				wantError(t, err, path, "")
			} else if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: a change to byte %d changed the content without an error", path, at)
			}
		})
		forEachCut(t, path, func(size int) {
			reason := "is cut off"
			if size < len(arrowMagic) {
				reason = "" // too short to tell the format
			}
			_, err := read(path)
			wantError(t, err, path, reason)
		})
	}
}

func TestOnlyWhatIsReadIsChecked(t *testing.T) {
	content := contentOf(t, writeExample(t, 6, 2))
	content[bytes.Index(content, bytesOf([]float32{21, 22}))]++
	d := open(t, fileWith(t, content))
	_, otherColumn := d.Read([]string{"z"}, nil)
	_, otherGroups := d.Read([]string{"u"}, []int{1, 4})
	check(t, errors.Join(otherColumn, otherGroups))
	_, err := d.Read([]string{"u"}, []int{3})
	wantError(t, err, d.Path, `column "u" is damaged: rows 2 to 3 do not match their hash`)
}

// edited returns a copy of an artifact with a text replaced by one of the same length, under a valid seal.
func edited(t *testing.T, path, old, replacement string) string {
	t.Helper()
	content := bytes.ReplaceAll(contentOf(t, path), []byte(old), []byte(replacement))
	sealed := content
	end := len(content) - 8
	if bytes.HasPrefix(content, []byte(parquetMagic)) {
		sealed = content[end-int(binary.LittleEndian.Uint32(content[end:])) : end]
	}
	copy(sealDigits(sealed), sealZeros)
	seal(sealed)
	return fileWith(t, content)
}

func TestWrongFiles(t *testing.T) {
	data, model := writeExample(t, 2, 0), writeModel(t, exampleModel(1))
	large := writeDataset(t, Header{Columns: []Column{column("u", Float32, 100, 100)}}, []Row{{Failure: "x"}}, 0)
	for _, tc := range []struct {
		read       func(string) (any, error)
		path, text string
	}{
		{readEverything, model, "is a model (Arrow IPC), where a data set (Parquet) is needed"},
		{readAsModel, data, "is a data set (Parquet), where a model (Arrow IPC) is needed"},
		{readEverything, fileWith(t, nil), "is empty"},
		{readEverything, fileWith(t, []byte("\x93NUMPY")), `it starts with "\x93NUMPY"`},
		{readEverything, t.TempDir(), "is a directory"},
		{readAsModel, filepath.Join(t.TempDir(), "absent"), "no such file"},
		{readAsModel, fileWith(t, []byte("ARROW1 of another program ARROW1")), "without a model's checksum"},
		{readEverything, fileWith(t, []byte("PAR1....\xff\xff\xff\x7fPAR1")), "declares a footer of 2147483647 bytes"},
		{readEverything, edited(t, data, `"version":1`, `"version":7`),
			"has format version 7, and this fnmflow reads up to version 2"},
		{readAsModel, edited(t, model, `"version":1`, `"version":7`), "has format version 7"},
		{readEverything, edited(t, large, "[100,100]", "[9999999]"), `rows of column "u" cannot fit in its`},
	} {
		_, err := tc.read(tc.path)
		wantError(t, err, tc.path, tc.text)
	}
}

func TestFingerprintFollowsTheContent(t *testing.T) {
	header, rows := example(2)
	same := writeDataset(t, header, rows, 0)
	rows[1].Values[1][5]++
	var hashes []string
	for _, path := range []string{
		writeExample(t, 2, 0), same, writeDataset(t, header, rows, 0),
		writeModel(t, exampleModel(1)), writeModel(t, exampleModel(2)),
	} {
		hash, err := Fingerprint(path)
		check(t, err)
		hashes = append(hashes, hash)
	}
	if hashes[0] != hashes[1] || len(slices.Compact(slices.Clone(hashes))) != 4 {
		t.Errorf("got %v, want the first two equal and the others different", hashes)
	}
}

func TestFailedWriteKeepsTheOlderFile(t *testing.T) {
	path := fileWith(t, []byte("older"))
	wantError(t, durable.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<16))
		return errors.Join(err, errors.New("gave up"))
	}), path, "gave up")
	check(t, durable.CheckWritable(path))
	wantOnlyOlderFile(t, path)
}

func TestTimingRoundTrip(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "model.arrow"), Timing{1, 2, 3, 4, 5, 6}
	if _, err := ReadTiming(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing side file, want fs.ErrNotExist", err)
	}
	check(t, WriteTiming(path, want))
	if got, err := ReadTiming(path); err != nil || got != want {
		t.Errorf("read %v, %v, want %v", got, err, want)
	}
}
