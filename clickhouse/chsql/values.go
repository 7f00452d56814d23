package chsql

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"profiled/column"
)

// Element is the ClickHouse type that holds any one value of a type.
func Element(t column.Type) string {
	switch {
	case t.Kind == column.String:
		return "String"
	case t.Kind == column.Float:
		return "Float64"
	case t.Wide:
		return "Int128"
	}
	return "Int64"
}

// Type is the ClickHouse type that holds any column of a type.
func Type(t column.Type) string {
	if t.List {
		return "Array(" + Element(t) + ")"
	}
	return "Nullable(" + Element(t) + ")"
}

// Narrowest is the smallest integer type that holds the numbers from low to high.
func Narrowest(low, high int64) string { return between(low, high).narrowest() }

// Name quotes an identifier.
func Name(name string) string { return quote(name, '`') }

// Quote writes text as a literal, for the places where ClickHouse takes no parameter.
func Quote(text string) string { return quote(text, '\'') }

func quote(text string, mark rune) string {
	var b strings.Builder
	b.WriteRune(mark)
	for i, r := range text {
		switch {
		case r == mark || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r < ' ' || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			fmt.Fprintf(&b, `\x%02x`, text[i])
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(mark)
	return b.String()
}

// longText is the most that surely fits a field when each byte is escaped.
const longText = fieldBytes/4 - 1

// Text binds a text.
func (ps *Params) Text(text string) string {
	var pieces []string
	for ; len(text) > longText; text = text[longText:] {
		pieces = append(pieces, ps.bind("String", Quote(text[:longText])))
	}
	return joined("concat", append(pieces, ps.bind("String", Quote(text))))
}

// Texts binds an array of texts.
func (ps *Params) Texts(texts []string) string {
	var literals, pieces []string
	for _, text := range texts {
		if len(text) <= longText {
			literals = append(literals, Quote(text))
			continue
		}
		if len(literals) > 0 {
			pieces = append(pieces, ps.bindArray("String", literals))
		}
		pieces, literals = append(pieces, "["+ps.Text(text)+"]"), nil
	}
	if len(literals) > 0 || len(pieces) == 0 {
		pieces = append(pieces, ps.bindArray("String", literals))
	}
	return joined("arrayConcat", pieces)
}

// Int binds an Int64.
func (ps *Params) Int(n int64) string { return ps.bind("Int64", strconv.FormatInt(n, 10)) }

// integer binds a number in the narrowest type, with which ClickHouse compares fastest.
func (ps *Params) integer(n *big.Int) string { return ps.bind(span{n, n}.narrowest(), n.String()) }

// Value binds a value. An integer may have any type that holds it.
func (ps *Params) Value(t column.Type, v column.Value) string {
	switch t.Kind {
	case column.String:
		return ps.Text(v.Label)
	case column.Float:
		return ps.bind("Float64", floatLiteral(v.Key))
	}
	return ps.integer(t.Unscaled(v))
}

// Values binds an array of the type's Element.
func (ps *Params) Values(t column.Type, values []column.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		switch t.Kind {
		case column.String:
			texts[i] = v.Label
		case column.Float:
			texts[i] = floatLiteral(v.Key)
		default:
			texts[i] = t.Unscaled(v).String()
		}
	}
	if t.Kind == column.String {
		return ps.Texts(texts)
	}
	return ps.bindArray(Element(t), texts)
}

func floatLiteral(key int64) string {
	f := column.KeyFloat(key)
	if math.IsInf(f, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+"))
	}
	return strconv.FormatFloat(f, 'g', -1, 64)
}

// span is the least and the most that an integer can be. Knowing it spares most arithmetic a check for overflow.
type span struct{ low, high *big.Int }

func between(low, high int64) span { return span{big.NewInt(low), big.NewInt(high)} }

func signed(bits uint) span {
	size := new(big.Int).Lsh(big.NewInt(1), bits-1)
	return span{new(big.Int).Neg(size), size.Sub(size, big.NewInt(1))}
}

// spanning is the span of some numbers.
func spanning(ns ...*big.Int) span {
	return span{slices.MinFunc(ns, (*big.Int).Cmp), slices.MaxFunc(ns, (*big.Int).Cmp)}
}

func (s span) join(other span) span { return spanning(s.low, s.high, other.low, other.high) }

// mirrored also has the negatives of its numbers.
func (s span) mirrored() span {
	return s.join(span{new(big.Int).Neg(s.high), new(big.Int).Neg(s.low)})
}

func (s span) within(other span) bool {
	return s.low.Cmp(other.low) >= 0 && s.high.Cmp(other.high) <= 0
}

var (
	int64s       = signed(64)
	integerNames = []string{"UInt8", "Int8", "UInt16", "Int16", "UInt32", "Int32", "Int64", "Int128", "Int256"}
	integerSpans = map[string]span{
		"UInt8": between(0, math.MaxUint8), "UInt16": between(0, math.MaxUint16), "UInt32": between(0, math.MaxUint32),
		"Int8": signed(8), "Int16": signed(16), "Int32": signed(32), "Int64": int64s, "Int128": signed(128), "Int256": signed(256),
	}
)

func (s span) narrowest() string {
	return integerNames[slices.IndexFunc(integerNames, func(name string) bool { return s.within(integerSpans[name]) })]
}

// spanOf is what the keys of a type can be.
func spanOf(t column.Type) span {
	switch t.Kind {
	case column.Bool:
		return between(0, 1)
	case column.Date:
		return signed(32)
	case column.String, column.Float:
		return int64s // never looked at
	}
	return integerSpans[Element(t)]
}

// Wider is the smallest integer type that holds the values of two others.
func Wider(a, b string) string { return integerSpans[a].join(integerSpans[b]).narrowest() }
