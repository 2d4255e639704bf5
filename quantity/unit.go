package quantity

import (
	"regexp"
	"strings"
)

// Symbols that are as often the names of quantities, such as T, L and H, count only with a prefix or beside others.
const (
	plainSymbol = `[pnuµμmckMG]?(m|s|g|K|N|V|A|W|J|Pa|Hz|Wh|Nm|eV|mol|bar|rad|[oO]hms?|Ω)|[pnuµμmk][LlHFTS]|hPa|hp` +
		`|°[CFK]?|deg ?[CFK]?|%|dB|rpm|psi|ksi|atm|ppm|sec|min|hr?|ft|in|lbf?|kt|mph` +
		`|psi[ag]|kips?|lbm|slug|Btu|gal|gpm|cfm|lpm|cP|cSt|mmHg|[Tt]orr`
	anySymbol = `(` + plainSymbol + `|[1LlHFTSC])(\^?-?\d|[²³])?`
)

var (
	unitText = regexp.MustCompile(`^(` + plainSymbol + `|[cm]?m(\^-?\d|[²³])|[cm]m[23]|` +
		anySymbol + `([ /*·.-]\(?` + anySymbol + `\)?)+)$`)
	// A label may go on after its unit, as in T (K) @ t=0.
	bracketed = regexp.MustCompile(`^(.*?\S)(\s*)(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))( @ .*)?$`)
)

// IsUnit reports whether text standing alone is likely to be a unit: a common one, or anything in brackets.
func IsUnit(text string) bool {
	isBracketed := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") ||
		strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")")
	return isBracketed || unitText.MatchString(text)
}

// UnitsAgree reports whether values in two units may be mixed: the units are the same but for blanks, or one is
// unknown.
func UnitsAgree(a, b string) bool {
	return a == "" || b == "" || strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", "")
}

// SplitUnit divides a label such as "T (K)" or "p [Pa]" into its name and its unit. Other brackets, as in z[0], rms[V]
// and V(out), are part of the name.
func SplitUnit(label string) (name, unit string) {
	if !strings.ContainsAny(label, "[(") {
		return label, ""
	}
	parts := bracketed.FindStringSubmatch(label)
	if parts == nil {
		return label, ""
	}
	unit = strings.TrimSpace(parts[3] + parts[4])
	isApart := parts[2] != ""
	if unit == "" || !isApart && (len(unit) < 2 || unit == "in" || !unitText.MatchString(unit)) {
		return label, ""
	}
	return parts[1] + parts[5], unit
}
