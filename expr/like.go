package expr

import (
	"strings"
	"unicode/utf8"
)

// Pattern is the right side of LIKE: % stands for any text, _ for one character, and \ makes the next one literal.
type Pattern struct {
	Text string
	// Prefix is what every match starts with, and Longest is the longest text that every match contains.
	Prefix, Longest string
	// parts are what stands between the % signs.
	parts [][]atom
}

// atom is literal text, or any one character if it is empty.
type atom string

func parsePattern(text string) *Pattern {
	p := &Pattern{Text: text, parts: make([][]atom, 1)}
	var literal strings.Builder
	add := func(atoms ...atom) {
		last := &p.parts[len(p.parts)-1]
		if literal.Len() > 0 {
			*last = append(*last, atom(literal.String()))
		}
		if literal.Len() > len(p.Longest) {
			p.Longest = literal.String()
		}
		*last = append(*last, atoms...)
		literal.Reset()
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '%':
			add()
			p.parts = append(p.parts, nil)
		case c == '_':
			add("")
		case c == '\\' && i+1 < len(text):
			i++
			fallthrough
		default:
			literal.WriteByte(text[i])
		}
	}
	add()
	if len(p.parts[0]) > 0 {
		p.Prefix = string(p.parts[0][0])
	}
	return p
}

// ranges gives the matches as a range, if the pattern is no more than a text or a prefix.
func (p *Pattern) ranges() (Ranges, bool) {
	if first := p.parts[0]; len(first) > 1 || len(first) == 1 && first[0] == "" ||
		len(p.parts) > 2 || len(p.parts) == 2 && len(p.parts[1]) > 0 {
		return nil, false
	}
	var r Range
	r.Low.Value.Label, r.High.Value.Label = p.Prefix, p.Prefix+"\x00"
	if len(p.parts) == 2 {
		r.High.Value.Label = p.Prefix + "\xff" // no UTF-8 text has this byte
	}
	return Ranges{r}, true
}

// Match reports whether the whole text matches. Taking each part at its first place is enough, so it never backtracks.
func (p *Pattern) Match(text string) bool {
	rest, ok := cutAtoms(text, p.parts[0])
	if !ok || len(p.parts) == 1 {
		return ok && rest == ""
	}
	last := p.parts[len(p.parts)-1]
	for i := len(last) - 1; i >= 0 && ok; i-- {
		if last[i] != "" {
			rest, ok = strings.CutSuffix(rest, string(last[i]))
		} else {
			_, size := utf8.DecodeLastRuneInString(rest)
			rest, ok = rest[:len(rest)-size], size > 0
		}
	}
	for _, part := range p.parts[1 : len(p.parts)-1] {
		if ok {
			rest, ok = findAtoms(rest, part)
		}
	}
	return ok
}

func cutAtoms(text string, atoms []atom) (rest string, ok bool) {
	for _, a := range atoms {
		if a != "" {
			text, ok = strings.CutPrefix(text, string(a))
		} else {
			_, size := utf8.DecodeRuneInString(text)
			text, ok = text[size:], size > 0
		}
		if !ok {
			return "", false
		}
	}
	return text, true
}

func findAtoms(text string, atoms []atom) (rest string, ok bool) {
	for {
		if len(atoms) > 0 {
			at := strings.Index(text, string(atoms[0]))
			if at < 0 {
				return "", false
			}
			text = text[at:]
		}
		if rest, ok = cutAtoms(text, atoms); ok || text == "" {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
}
