package external

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A word of the command may be a script in any language, so it is searched for paths and not parsed.
const (
	separators = " \t\n=:,;|&<>()[]}@+`"
	// mostSeparators may lie within one path, as blanks do in "/runs/old case/a b.sh".
	mostSeparators = 12
)

var (
	// pathStart matches the start of an absolute path, or of one that leads out of the run's folder. It may follow a
	// short option, as in -I/usr/include.
	pathStart = regexp.MustCompile("(?:^|[\\s=:,;|&<>(\\[@`])(?:-[A-Za-z])?(/|\\.\\./)")
	variable  = regexp.MustCompile(`\$\w+|\$\{\w+\}|\B~/`)
	wildcard  = regexp.MustCompile(`\{[\w-]+\}|\*`)
	unquote   = strings.NewReplacer(`"`, "", `'`, "", `\`, "")
)

// expand replaces ~ and each environment variable that holds one absolute path.
func expand(word string) string {
	return variable.ReplaceAllStringFunc(word, func(text string) string {
		name, slash := strings.Trim(text, "${}"), ""
		if text == "~/" {
			name, slash = "HOME", "/"
		}
		value := os.Getenv(name)
		if !filepath.IsAbs(value) || strings.Contains(value, ":") || name == "PWD" { // a run has a PWD of its own
			return text
		}
		return value + slash
	})
}

// pathsIn returns the files and folders that a word names, unless it redirects output there. Relative paths start
// from the folder of a run in work, and are passed over if that is "".
func pathsIn(word, work string) (paths []string) {
	word = expand(word)
	for _, text := range slices.Compact([]string{word, unquote.Replace(word)}) {
		for _, match := range pathStart.FindAllStringSubmatchIndex(text, -1) {
			before, rest := text[:match[2]], text[match[2]:]
			isRedirection := strings.HasSuffix(strings.TrimRight(before, " &|"), ">")
			if !isRedirection && (work != "" || filepath.IsAbs(rest)) {
				paths = append(paths, longestPath(rest, work)...)
			}
		}
	}
	return paths
}

// longestPath returns what the longest start of text names, of those that end at a separator.
func longestPath(text, work string) (paths []string) {
	for end, tried := 1, 0; end <= len(text) && tried <= mostSeparators; end++ {
		if end < len(text) && !strings.Contains(separators, text[end:end+1]) {
			continue
		}
		tried++
		path := text[:end]
		if inWork, isRelative := strings.CutPrefix(path, "../"); isRelative {
			path = work + "/" + inWork // not cleaned, as work may be a link
		}
		if found := matching(path); found != nil {
			paths = found
		}
	}
	return paths
}

// matching returns the path if it exists, or else all that its wildcards and parameters may stand for.
func matching(path string) []string {
	if _, err := os.Stat(path); err == nil {
		return []string{path}
	}
	pattern := wildcard.ReplaceAllString(path, "*")
	if strings.HasPrefix(pattern, "/*") { // a division by a parameter, or a comment in C
		return nil
	}
	paths, _ := filepath.Glob(pattern) // a malformed pattern names nothing
	return paths
}

// programsIn returns the programs on the PATH that a word names, as in "mpirun sim" or sh -c 'sim > log'.
func programsIn(word string) (paths []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	for name := range strings.FieldsFuncSeq(unquote.Replace(word), isSeparator) {
		if path, err := exec.LookPath(name); err == nil && !strings.Contains(name, "/") {
			paths = append(paths, path)
		}
	}
	return paths
}
