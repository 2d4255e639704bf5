package artifacts

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// A seal is the hash of the bytes that contain it, taken with its own digits as zeros. It lets a reader check a footer
// or a whole file before any parser sees it. JSON metadata cannot imitate one, as Go's encoder escapes "<".
const (
	sealPrefix = "<fnmflow xxh3 "
	sealZeros  = "0000000000000000"
	blankSeal  = sealPrefix + sealZeros + ">"
)

func hexHash(hash uint64) string { return fmt.Sprintf("%016x", hash) }

// sealDigits returns the part of data that holds the digits of its seal, or nil.
func sealDigits(data []byte) []byte {
	at := bytes.LastIndex(data, []byte(sealPrefix))
	if at < 0 || at+len(blankSeal) > len(data) {
		return nil
	}
	return data[at+len(sealPrefix):][:len(sealZeros)]
}

// seal fills in the blank seal in data.
func seal(data []byte) { copy(sealDigits(data), hexHash(xxh3.Hash(data))) }

// unseal checks and blanks the seal in data. It returns the hash, or "" if data has no seal.
func unseal(data []byte) (string, error) {
	digits := sealDigits(data)
	if digits == nil {
		return "", nil
	}
	stored := string(digits)
	copy(digits, sealZeros)
	if hexHash(xxh3.Hash(data)) != stored {
		return "", damaged("its checksum does not match; make or copy it again")
	}
	return stored, nil
}

// Fingerprint returns 16 hexadecimal digits that identify the content of a file. For a data set of ours it reads only
// the footer, which holds the hashes of all the rest.
func Fingerprint(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", inFile(path, err)
	}
	defer closeInput(f)
	if footer, err := readFooter(f); err == nil && sealDigits(footer) != nil {
		hash, err := unseal(footer)
		return hash, inFile(path, err)
	}
	hasher := xxh3.New()
	if _, err := io.Copy(hasher, f); err != nil {
		return "", inFile(path, err)
	}
	return hexHash(hasher.Sum64()), nil
}

// SampleHash identifies a sample by its inputs: values[i] is the sample's value of the quantity names[i], as read from
// a data set. The order of the quantities does not matter.
func SampleHash(names []string, values [][]float64) uint64 {
	var sum uint64
	for i, name := range names {
		sum += xxh3.HashSeed(bytesOf(values[i]), xxh3.HashString(name))
	}
	return sum
}
