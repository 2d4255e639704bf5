package formula

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is a part of a formula: a number, a name, a function or a sign.
type word struct {
	text string
	kind wordKind
	// from and to are its place in the formula, and position that in the translation.
	from, to int
	position token.Pos
}

type wordKind int

const (
	signWord wordKind = iota
	numberWord
	nameWord
	quotedWord
	functionWord
)

var (
	numberText = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	signText   = regexp.MustCompile(`^(\*\*|<=|>=|[-+*/^()<>,=@])`)
	quotedText = regexp.MustCompile("^(\"[^\"]*\"|'[^']*'|`[^`]*`)")
	callText   = regexp.MustCompile(`^(\w+)\s*\(`)
	// An unknown name is shown with what would pick its channel.
	unknownText = regexp.MustCompile(`^[\pL_][\pL\pN_.]*(\[[^][]*\])*`)
)

// inGo has the signs that Go writes otherwise. A power binds as a product does, until [syntax.raise] mends that.
var inGo = map[string]string{"^": "<<", "**": "<<", "=": "==", "@": ". at"}

const powerToken = token.SHL

// A syntax is a formula that Go's parser has read. Each number, name and function is an identifier to it.
type syntax struct {
	text  string
	words []word
	tree  ast.Expr
}

// parse reads a formula, with the names of at most longest bytes.
func (s *Scope) parse(text string, longest int) (*syntax, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("it has %d characters, and a formula at most %d", len(text), MaxLength)
	}
	x, depth := &syntax{text: text}, 0
	for rest := strings.TrimSpace(text); rest != ""; {
		w, length, err := s.next(rest, longest)
		if err != nil {
			return nil, err
		}
		w.from = len(strings.TrimRightFunc(text, unicode.IsSpace)) - len(rest)
		w.to = w.from + length
		if w.is("(") {
			depth++
		} else if w.is(")") {
			depth--
		}
		if depth > MaxDepth {
			return nil, fmt.Errorf("its brackets are nested more than %d deep", MaxDepth)
		}
		x.words = append(x.words, w)
		rest = strings.TrimSpace(rest[length:])
	}
	var problems scanner.ErrorList
	tree, err := parser.ParseExpr(x.translate())
	if errors.As(err, &problems) {
		return nil, x.unexpected(token.Pos(problems[0].Pos.Offset + 1))
	}
	x.tree = tree
	return x, err
}

func (w word) is(sign string) bool { return w.kind == signWord && w.text == sign }

// next returns the word that a text starts with, and its length. Of several names, it takes the longest.
func (s *Scope) next(text string, longest int) (word, int, error) {
	name, call := s.longestName(text, longest), callText.FindStringSubmatch(text)
	if call != nil && len(name) <= len(call[1]) && (name == "" || isFunction(call[1])) {
		return word{text: call[1], kind: functionWord}, len(call[1]), nil
	}
	if name != "" {
		return word{text: name, kind: nameWord}, len(name), nil
	}
	if quoted := quotedText.FindString(text); quoted != "" {
		return word{text: quoted[1 : len(quoted)-1], kind: quotedWord}, len(quoted), nil
	}
	for kind, pattern := range []*regexp.Regexp{signWord: signText, numberWord: numberText, nameWord: unknownText} {
		if found := pattern.FindString(text); found != "" {
			return word{text: found, kind: wordKind(kind)}, len(found), nil
		}
	}
	letter, _ := utf8.DecodeRuneInString(text)
	return word{}, 0, fmt.Errorf("%q is no part of a formula", letter)
}

// longestName returns the longest name that a text starts with, and that does not end within a word.
func (s *Scope) longestName(text string, longest int) string {
	isLetter := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }
	for end := min(longest, len(text)); end > 0; end-- {
		last, _ := utf8.DecodeLastRuneInString(text[:end])
		following, _ := utf8.DecodeRuneInString(text[end:])
		goesOn := isLetter(last) && isLetter(following) || following == '.' || following == '['
		if !goesOn && s.has(text[:end]) && isBare(text[:end]) {
			return text[:end]
		}
	}
	return ""
}

// translate returns the words as Go, in which v@0.2 is v.at(0.2), and notes their positions there.
func (x *syntax) translate() string {
	var out strings.Builder
	isOpen := false
	for i := range x.words {
		w := &x.words[i]
		if i > 0 && x.words[i-1].is("@") && !w.is("(") {
			out.WriteString("(")
			isOpen = true
		}
		w.position = token.Pos(out.Len() + 1)
		switch {
		case w.kind != signWord && isOpen:
			out.WriteString("w)")
			isOpen = false
		case w.kind != signWord:
			out.WriteString("w")
		case isOpen && !w.is("-") && !w.is("+"):
			out.WriteString("#") // only a signed word is a place without brackets
		case inGo[w.text] != "":
			out.WriteString(inGo[w.text])
		default:
			out.WriteString(w.text)
		}
		out.WriteString(" ")
	}
	return out.String()
}

// wordAt returns the word that was translated at a position.
func (x *syntax) wordAt(position token.Pos) word {
	offset := func(w word, p token.Pos) int { return int(w.position - p) }
	after, _ := slices.BinarySearchFunc(x.words, position+1, offset)
	return x.words[max(after-1, 0)]
}

// textOf returns a part of the formula as the user wrote it.
func (x *syntax) textOf(n ast.Node) string {
	return x.text[x.wordAt(n.Pos()).from:x.wordAt(n.End()-1).to]
}

func (x *syntax) unexpected(position token.Pos) error {
	if len(x.words) == 0 {
		return errors.New("it is empty")
	}
	w := x.wordAt(position)
	if last := x.words[len(x.words)-1]; position > last.position {
		return errors.New("it ends too soon")
	} else if w.from == 0 {
		return fmt.Errorf("it cannot start with %q", w.text)
	}
	return fmt.Errorf("%q cannot follow %q", w.text, strings.TrimSpace(x.text[:w.from]))
}

// raise moves a power below the product or the sign on its left, so that -a*b^c^d is -a*(b^(c^d)).
func raise(power *ast.BinaryExpr) ast.Expr {
	of := func(base ast.Expr) ast.Expr {
		return &ast.BinaryExpr{X: base, OpPos: power.OpPos, Op: powerToken, Y: power.Y}
	}
	switch left := power.X.(type) {
	case *ast.BinaryExpr:
		return &ast.BinaryExpr{X: left.X, OpPos: left.OpPos, Op: left.Op, Y: of(left.Y)}
	case *ast.UnaryExpr:
		return &ast.UnaryExpr{OpPos: left.OpPos, Op: left.Op, X: of(left.X)}
	}
	return power
}
