package expr

import (
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// Limits on one expression.
const (
	MaxBytes = 4 << 20
	MaxDepth = 100
	// MaxTerms counts names and operators, and so not the values of a list.
	MaxTerms = 20_000
	// MaxValues counts the values of all its lists.
	MaxValues = 200_000
	// maxTokens is more than an expression within those limits has, unless it is nonsense.
	maxTokens = 3*MaxValues + 5*MaxTerms
)

// Footprint is about how many bytes it takes to parse and check a text.
func Footprint(text string) int {
	return 4*len(text) + 100*min(len(text), 10*MaxTerms) + 600*min(strings.Count(text, ","), MaxValues)
}

// The kinds of token. A token's Value is its content: a keyword in capitals, a string without its quotes.
const (
	tokenName lexer.TokenType = iota + 1
	tokenNumber
	tokenString
	tokenConstant
	tokenLogic
	tokenCompare
	tokenArithmetic
	tokenKeyword
	tokenMark
)

var keywords = map[string]lexer.TokenType{
	"OR": tokenLogic, "XOR": tokenLogic, "AND": tokenLogic, "ANDNOT": tokenLogic,
	"TRUE": tokenConstant, "FALSE": tokenConstant, "NULL": tokenConstant,
	"NOT": tokenKeyword, "IN": tokenKeyword, "BETWEEN": tokenKeyword, "LIKE": tokenKeyword, "IS": tokenKeyword,
	"WHERE": tokenKeyword,
}

// tokens is the lexer. It is written by hand for speed, and to stop runaway input before the parser recurses.
// A token's Pos.Column holds the offset of its end.
type tokens struct {
	text string
	at   int
	list []lexer.Token
	// depth counts the open parentheses, and operators the arithmetic ones since the last value.
	depth, operators, terms, commas int
}

// tokenKinds tells participle the kinds' names.
type tokenKinds struct{}

func (tokenKinds) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Name": tokenName, "Number": tokenNumber, "String": tokenString, "Constant": tokenConstant,
		"Logic": tokenLogic, "Compare": tokenCompare, "Arithmetic": tokenArithmetic, "Keyword": tokenKeyword, "Mark": tokenMark,
	}
}

func (tokenKinds) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

// replay hands finished tokens to participle.
type replay []lexer.Token

func (r *replay) Next() (lexer.Token, error) {
	token := (*r)[0]
	*r = (*r)[1:]
	return token, nil
}

func spanOf(token lexer.Token) Span { return Span{token.Pos.Offset, token.Pos.Column} }

func tokenize(text string) ([]lexer.Token, *Error) {
	if len(text) > MaxBytes {
		return nil, errorAt(text, Span{}, "the expression is longer than %d MiB", MaxBytes>>20)
	}
	t := &tokens{text: text, list: make([]lexer.Token, 0, min(len(text)/8+2*strings.Count(text, ",")+8, 1<<16))}
	for t.at < len(text) {
		from := t.at
		kind, value, problem := t.next()
		switch {
		case problem != "":
			return nil, errorAt(text, Span{from, t.at}, "%s", problem)
		case t.depth > MaxDepth:
			return nil, errorAt(text, Span{from, t.at}, "more than %d parentheses are open", MaxDepth)
		case t.operators > MaxDepth:
			return nil, errorAt(text, Span{from, t.at}, "more than %d signs stand in a row", MaxDepth)
		case t.commas >= MaxValues:
			return nil, errorAt(text, Span{from, t.at}, "the expression lists more than %d values; upload them as an audience or a lookup table", MaxValues)
		case t.terms > MaxTerms || len(t.list) > maxTokens:
			return nil, errorAt(text, Span{from, t.at}, "the expression has more than %d names and operators", MaxTerms)
		case kind != 0:
			t.add(kind, value, from)
		}
	}
	t.add(lexer.EOF, "", t.at)
	return t.list, nil
}

// add appends a token. HAS ALL and INTERVAL are keywords only by what follows them, and stay usable as names.
func (t *tokens) add(kind lexer.TokenType, value string, from int) {
	if kind == tokenName || kind == tokenLogic || kind == tokenKeyword || kind == tokenArithmetic && !t.signs() {
		t.terms++
	}
	if kind == tokenArithmetic {
		t.operators++
	} else if kind != tokenMark {
		t.operators = 0
	}
	if n := len(t.list); n > 0 && t.list[n-1].Type == tokenName {
		last := &t.list[n-1]
		written := t.text[last.Pos.Offset:last.Pos.Column]
		switch {
		case kind == tokenName && strings.EqualFold(written, "has") && strings.EqualFold(value, "all"):
			last.Type, last.Value, last.Pos.Column = tokenKeyword, string(OpHasAll), t.at
			return
		case (kind == tokenNumber || kind == tokenString) && strings.EqualFold(written, "interval"):
			last.Type, last.Value = tokenKeyword, string(OpInterval)
		}
	}
	t.list = append(t.list, lexer.Token{Type: kind, Value: value, Pos: lexer.Position{Offset: from, Column: t.at}})
}

// signs reports whether an operator here is the sign of a list's value.
func (t *tokens) signs() bool {
	n := len(t.list)
	return n > 0 && t.list[n-1].Type == tokenMark && t.list[n-1].Value == ","
}

// peek returns the character at the cursor as its ASCII twin, and its size.
func (t *tokens) peek() (rune, int) {
	r, size := utf8.DecodeRuneInString(t.text[t.at:])
	return twin(r), size
}

func (t *tokens) accept(one string) bool {
	r, size := t.peek()
	if size == 0 || !strings.ContainsRune(one, r) {
		return false
	}
	t.at += size
	return true
}

// twin maps what a Chinese keyboard or a chat window produces to ASCII.
func twin(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”', '„':
		return '"'
	case '、':
		return ','
	case '。':
		return '.'
	case '−', '–', '—':
		return '-'
	case '《':
		return '<'
	case '》':
		return '>'
	case '\u200b', '\ufeff':
		return ' '
	}
	return r
}

// next reads one token. Space has kind 0.
func (t *tokens) next() (kind lexer.TokenType, value, problem string) {
	from := t.at
	if n := nameLength(t.text[from:]); n > 0 {
		t.at += n
		word := t.text[from:t.at]
		if n <= len("BETWEEN") {
			if upper := strings.ToUpper(word); keywords[upper] != 0 {
				return keywords[upper], upper, ""
			}
		}
		return tokenName, word, ""
	}
	r, size := t.peek()
	t.at += size
	switch {
	case unicode.IsSpace(r):
		return 0, "", ""
	case r >= '0' && r <= '9' || r == '.' && t.accept(digits):
		t.at = from
		return t.number()
	case r == '\'' || r == '"':
		value, problem = t.quoted(r, size > 1)
		return tokenString, value, problem
	case r == '`':
		value, problem = t.quoted(r, size > 1)
		return tokenName, value, problem
	case r == '(':
		t.depth++
		return tokenMark, "(", ""
	case r == ')':
		t.depth--
		return tokenMark, ")", ""
	case r == ',':
		t.commas++
		return tokenMark, ",", ""
	case r == '.':
		return tokenMark, ".", ""
	case strings.ContainsRune("+-*/%", r):
		return tokenArithmetic, string(r), ""
	}
	if op := t.comparison(r); op != "" {
		return tokenCompare, string(op), ""
	}
	hint := map[rune]string{'&': "; write AND", '|': "; write OR", '!': "; write NOT", '[': "; a list goes in parentheses"}[r]
	return 0, "", "unexpected " + QuoteString(t.text[from:t.at]) + hint
}

func (t *tokens) comparison(first rune) Op {
	switch {
	case first == '=':
		t.accept("=")
		return OpEqual
	case first == '≠', first == '!' && t.accept("="), first == '<' && t.accept(">"):
		return OpUnequal
	case first == '≤', first == '<' && t.accept("="):
		return OpAtMost
	case first == '≥', first == '>' && t.accept("="):
		return OpAtLeast
	case first == '<':
		return OpLess
	case first == '>':
		return OpGreater
	}
	return ""
}

const digits = "0123456789"

func (t *tokens) skipDigits() bool {
	from := t.at
	for r, size := t.peek(); r >= '0' && r <= '9'; r, size = t.peek() {
		t.at += size
	}
	return t.at > from
}

func (t *tokens) number() (kind lexer.TokenType, value, problem string) {
	from := t.at
	t.skipDigits()
	if t.accept(".") {
		t.skipDigits()
	}
	if mantissa := t.at; t.accept("eE") {
		if t.accept("+-"); !t.skipDigits() {
			t.at = mantissa
		}
	}
	if n := nameLength(t.text[t.at:]); n > 0 && keywords[strings.ToUpper(t.text[t.at:t.at+n])] == 0 {
		t.at += n
		return 0, "", t.text[from:t.at] + " is not a number; put a name in backticks and text in quotes"
	}
	return tokenNumber, strings.Map(twin, t.text[from:t.at]), ""
}

// quoted reads up to the closing quote, which is doubled to stand for itself. Text opened with an ASCII quote ends
// only at one, so it can hold the curly kind.
func (t *tokens) quoted(quote rune, curly bool) (value, problem string) {
	var content strings.Builder
	for from := t.at; t.at < len(t.text); {
		r, size := utf8.DecodeRuneInString(t.text[t.at:])
		t.at += size
		if r != quote && (!curly || twin(r) != quote) {
			continue
		}
		piece := t.text[from : t.at-size]
		if !strings.HasPrefix(t.text[t.at:], string(r)) {
			if content.Len() == 0 {
				return piece, ""
			}
			return content.String() + piece, ""
		}
		content.WriteString(t.text[from:t.at])
		t.at += size
		from = t.at
	}
	return "", "this " + string(quote) + " is never closed"
}

// nameLength measures the bare name that text starts with. Names may be in any script, with dots inside.
func nameLength(text string) int {
	for i, r := range text {
		switch {
		case r == '_' || unicode.IsLetter(r):
		case i > 0 && (unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' && text[i-1] != '.'):
		default:
			return len(strings.TrimSuffix(text[:i], "."))
		}
	}
	return len(strings.TrimSuffix(text, "."))
}
