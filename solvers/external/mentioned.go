package external

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// The search for mentioned files reads texts up to maxTextBytes, and ends once it has found maxMentioned.
const (
	maxTextBytes = 1 << 20
	maxMentioned = 1000
)

var (
	nameInText = regexp.MustCompile(`[\pL\pN_][\pL\pM\pN_.+-]*`)
	// unknownPart matches what a script puts into a path as it runs.
	unknownPart = regexp.MustCompile(`\$\w+|\$\{\w+\}|\{\{[^{}]*\}\}|%\d*[sd]`)
	redirection = regexp.MustCompile(`(^|[\s\d&])>[>|]?\s*[^\s;&|]+`)
	// systemPath matches what a package manager owns.
	systemPath = regexp.MustCompile(`^/(s?bin|lib(32|64)?|etc|run|usr/(s?bin|lib(32|64|exec)?|share|include))(/|$)`)
)

// A mentionedFile is one that a tracked script or deck names, and so may open.
type mentionedFile struct {
	source
	hash string
	// text is the content, if it is a short text.
	text []byte
}

// A search finds the files that texts name by their paths. It also finds those that they name in any other way, as an
// import or "$HERE/name" does, in the folders where a program may look.
type search struct {
	tracker
	work    string
	skipped []fs.FileInfo
	// local holds the names that a text uses for files in the folder of a run, whatever else has such a name.
	local []string
	seen  map[string]bool
	// names holds the words of all texts, and entries the paths in those folders whose names are not yet among them.
	names   map[string]bool
	entries []string
	found   []mentionedFile
}

// mentionedFiles searches the files that a step tracks, and those that it finds in their turn.
func (s *Solver) mentionedFiles(st step, work string, named, programs []trackedFile) []mentionedFile {
	m := search{work: work, skipped: s.unrelated(st), seen: map[string]bool{}, names: map[string]bool{}}
	m.untracked, m.local = s.untracked, []string{s.sharedFile()}
	for _, o := range s.outputs {
		m.local = append(m.local, o.file)
	}
	for _, file := range slices.Concat(named, programs) {
		m.seen[filepath.Clean(file.path)] = true
	}
	for _, word := range st.words() {
		m.read([]byte(word))
	}
	for _, file := range st.files {
		m.read(shortText(s.original(file)))
	}
	for _, file := range slices.Concat(named, programs) {
		if file.name == "" { // the rest of a named folder is tracked anyway, and may be large
			m.readInPlace(file.path, shortText(file.path))
		}
	}
	m.addVariables()
	for next := 0; len(m.found) < maxMentioned; {
		if next < len(m.found) {
			m.readInPlace(m.found[next].path, m.found[next].text)
			next++
		} else if !m.addNamedEntries() {
			return m.found
		}
	}
	logrus.Warnf("%s: the solver's files mention over %d others, and only those are tracked; list libraries under "+
		"untracked", s.path, maxMentioned)
	return m.found
}

// addVariables adds the paths in the environment variables that the texts name, or that interpreters search.
func (m *search) addVariables() {
	searched := []string{"PYTHONPATH", "MATLABPATH", "OCTAVE_PATH"}
	ofShell := []string{"PATH", "PWD", "OLDPWD", "_"} // the last is our own program
	for _, setting := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(setting, "=")
		if slices.Contains(ofShell, name) || !m.names[name] && !slices.Contains(searched, name) {
			continue
		}
		for _, path := range filepath.SplitList(value) {
			if filepath.IsAbs(path) {
				m.add(path)
			}
		}
	}
}

func shortText(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxTextBytes {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil
	}
	return text
}

// readInPlace reads a text that is not copied for a run, and so can reach the files beside it.
func (m *search) readInPlace(path string, text []byte) {
	if text != nil && !systemPath.MatchString(path) {
		m.read(text)
		m.add(filepath.Dir(path))
	}
}

func (m *search) read(text []byte) {
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, ">") {
			line = redirection.ReplaceAllString(line, " ")
		}
		for _, name := range nameInText.FindAllString(line, -1) {
			m.names[name] = true
			for part := range strings.SplitSeq(name, ".") { // as in "import package.module"
				m.names[part] = true
			}
		}
		if strings.ContainsAny(line, "/$") {
			line = unknownPart.ReplaceAllString(expand(strings.ReplaceAll(line, "\r", "")), "*")
			for _, path := range pathsIn(line, m.work) {
				m.add(path)
			}
		}
	}
}

// addNamedEntries reports whether any entry was named. Python and MATLAB name code without its extension.
func (m *search) addNamedEntries() (added bool) {
	entries := m.entries
	m.entries = nil
	for _, path := range entries {
		name := filepath.Base(path)
		module := strings.TrimSuffix(strings.TrimSuffix(name, ".py"), ".m")
		if m.names[name] || m.names[module] || module == "__init__" {
			m.add(path)
			added = true
		} else {
			m.entries = append(m.entries, path)
		}
	}
	return added
}

// add takes a file, or the entries of a folder.
func (m *search) add(path string) {
	clean := filepath.Clean(path)
	if m.seen[clean] || len(m.found) >= maxMentioned || len(m.seen) > maxEntries {
		return
	}
	m.seen[clean] = true
	info, err := os.Stat(path)
	isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if err != nil || isShared(clean) || systemPath.MatchString(clean) || m.isUntracked(path) ||
		slices.ContainsFunc(m.skipped, isSame) {
		return
	}
	switch {
	case info.IsDir() && !isByproduct(path):
		entries, _ := os.ReadDir(path) // what cannot be read here cannot be read by the solver either
		for _, entry := range entries {
			if !slices.Contains(m.local, entry.Name()) {
				m.entries = append(m.entries, strings.TrimSuffix(path, "/")+"/"+entry.Name())
			}
		}
	case info.Mode().IsRegular() && !isByproduct(path):
		if hash, err := artifacts.Fingerprint(path); err == nil {
			m.found = append(m.found, mentionedFile{source{path, info}, hash, shortText(path)})
		}
	}
}

// key names the file in the record of a run, wherever the job was started.
func (f mentionedFile) key() string {
	path, _ := filepath.Abs(f.path) // fails only without a working directory
	return path
}

// mentionedHashes returns the hashes of the files, for the record of a run that has just ended. A file that has only
// been added to is left out, as a log of the solver's. Any other change is an error.
func mentionedHashes(files []mentionedFile) (map[string]string, error) {
	hashes := map[string]string{}
	for _, f := range files {
		if durable.IsUnchanged(f.path, f.info) {
			hashes[f.key()] = f.hash
		} else if text := shortText(f.path); f.text == nil || text == nil || !bytes.HasPrefix(text, f.text) {
			return nil, errChanged(f.path)
		}
	}
	return hashes, nil
}
