// Package shell quotes words for a POSIX shell, and runs other programs.
package shell

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./+-][\w./+=:,@-]*$`)

// Quote returns text as one word.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join returns a word for each text, with blanks between them.
func Join(texts []string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = Quote(text)
	}
	return strings.Join(words, " ")
}
