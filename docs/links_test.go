package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // a colon marks an absolute URL
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// matches returns the first group of each match of pattern in a Markdown page, outside its code blocks.
func matches(pattern *regexp.Regexp, page []byte) []string {
	var found []string
	for _, match := range pattern.FindAllSubmatch(codeBlock.ReplaceAll(page, nil), -1) {
		found = append(found, string(match[1]))
	}
	return found
}

// anchor returns the name that GitHub gives a heading.
func anchor(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// resolves reports whether target, a link on the named page, leads to a file and to a heading in it.
func resolves(root fs.FS, name, target string) bool {
	file, fragment, hasFragment := strings.Cut(target, "#")
	if file != "" {
		name = path.Join(path.Dir(name), file)
	}
	if !hasFragment {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	page, err := fs.ReadFile(root, name)
	isTarget := func(title string) bool { return anchor(title) == fragment }
	return err == nil && slices.ContainsFunc(matches(heading, page), isTarget)
}

// brokenLinks returns "PAGE: TARGET" for each link that does not resolve, in the pages that pattern matches.
func brokenLinks(t *testing.T, root fs.FS, pattern string) []string {
	t.Helper()
	names, err := fs.Glob(root, pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("no page matches %s: %v", pattern, err)
	}
	var broken []string
	for _, name := range names {
		page, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		for _, target := range matches(link, page) {
			if !resolves(root, name, target) {
				broken = append(broken, name+": "+target)
			}
		}
	}
	return broken
}

func TestEveryLinkResolves(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*/*.md"} {
		for _, broken := range brokenLinks(t, os.DirFS(".."), pattern) {
			t.Errorf("broken link in %s", broken)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"a/a.md": {Data: []byte("# Top\n[1](#top) [2](../b.md#its-b) [3](https://x) [4](b.md) [5](../b.md#code)")},
		"b.md":   {Data: []byte("## It's `b`\n```\n# code\n```\n")},
	}
	want := []string{"a/a.md: b.md", "a/a.md: ../b.md#code"}
	if got := brokenLinks(t, root, "a/*.md"); !slices.Equal(got, want) {
		t.Errorf("broken links = %q, want %q", got, want)
	}
}
