package cli

import (
	"errors"
	"strconv"
	"strings"
)

// ParseShape reads the lengths in a flag's value, such as 64x32.
func ParseShape(value string) (shape []int, err error) {
	for text := range strings.SplitSeq(strings.ReplaceAll(value, ",", "x"), "x") {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return nil, errors.New("it must be lengths such as 64x32")
		}
		shape = append(shape, n)
	}
	return shape, nil
}
