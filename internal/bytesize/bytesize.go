// Package bytesize reads and writes amounts of memory, such as 512M. Units are powers of 1024, as they are in Slurm.
package bytesize

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Size is a number of bytes.
type Size int

const units = "KMGT"

var pattern = regexp.MustCompile(`^(\d{1,7}(?:\.\d+)?) ?([` + units + `])(?:I?B)?$`)

// Parse reads a number above 0 and a unit in either case, as in 512M, 8gb or 1.5 GiB.
func Parse(text string) (Size, error) {
	if match := pattern.FindStringSubmatch(strings.ToUpper(text)); match != nil {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		bytes := math.Ldexp(number, 10+10*strings.Index(units, match[2]))
		if 1 <= bytes && bytes < math.MaxInt {
			return Size(bytes), nil
		}
	}
	return 0, errors.New("it must be a number above 0 and a unit, such as 512M or 8G")
}

// String rounds up to whole M, and uses a larger unit where that is exact. Parse and Slurm both take the result.
func (s Size) String() string {
	count, unit := int(math.Ceil(float64(s)/(1<<20))), strings.Index(units, "M")
	for count > 0 && count%1024 == 0 && unit < len(units)-1 {
		count /= 1024
		unit++
	}
	return fmt.Sprintf("%d%c", count, units[unit])
}
