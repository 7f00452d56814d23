package loader

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"profiled/column"
	"profiled/internal/bits"
)

// number is a number as it was written: digits × 10^-scale.
type number struct {
	// digits is right if there are at most column.MaxDigits of them, counted from the first that is not 0.
	digits int64
	count  int
	scale  int
	// code marks what is seldom a quantity, like 01234 or +4915112345678. grouped marks a thousands separator, and
	// marked a decimal mark.
	code, grouped, marked, exponent, infinite bool
}

// scanNumber reads a number whose decimal mark is given; the other of . and , can group its thousands, as can spaces.
func scanNumber(text string, mark byte) (n number, ok bool) {
	if text == "" {
		return n, false
	}
	at, negative := 0, text[0] == '-'
	if negative || text[0] == '+' {
		at++
	}
	start, run, seen, separator := at, 0, 0, byte(0)
	for ; at < len(text); at++ {
		c := text[at]
		switch {
		case c-'0' <= 9:
			n.digits, run, seen = n.digits*10+int64(c-'0'), run+1, seen+1
			n.count += int(bits.Bit(n.count > 0 || c != '0'))
			continue
		case n.marked:
		case c == mark && (!n.grouped || run == 3):
			n.marked, n.code, run = true, seen > 1 && text[start] == '0', 0
			continue
		case (c == '.'+','-mark || c == ' ' || c == '\'') && (n.grouped && run == 3 && c == separator || !n.grouped && run > 0 && run <= 3 && text[start] != '0'):
			n.grouped, separator, run = true, c, 0
			continue
		}
		break
	}
	if n.marked {
		n.scale = run
	} else {
		n.code = seen > 1 && text[start] == '0' || text[0] == '+' && seen >= 8
	}
	if negative {
		n.digits = -n.digits
	}
	switch rest := text[at:]; {
	case seen == 0:
		n.infinite = !n.marked && (strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity"))
		return n, n.infinite
	case n.grouped && !n.marked && run != 3:
		return n, false
	case rest == "":
		return n, true
	case rest[0]|' ' != 'e' || len(rest) > 5:
		return n, false
	}
	exponent, err := strconv.Atoi(text[at+1:])
	// 12E3 is as likely a code as a number, unless it has a point or a sign as programs write them.
	n.scale, n.exponent, n.code = n.scale-exponent, true, n.code || !n.marked && text[at+1] >= '0'
	return n, err == nil
}

// plainNumber is a number's text as strconv reads it.
func plainNumber(text string, mark byte) string {
	if mark == '.' && !strings.ContainsAny(text, ", '") {
		return text
	}
	return strings.NewReplacer(string('.'+','-mark), "", " ", "", "'", "", string(mark), ".").Replace(text)
}

// asciiNumber turns full-width digits, typographic signs and narrow spaces into ASCII, and an accountant's (3.25) or
// 3.25- into -3.25. Without a point or a comma, (3) and 18- are as likely something else.
func asciiNumber(text string) string {
	if last := len(text) - 1; last > 0 && (text[last] == '-' || text[last] == ')' && text[0] == '(') && strings.ContainsAny(text, ".,") {
		text = "-" + strings.TrimPrefix(text[:last], "(")
	}
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune {
				if r >= '！' && r <= '～' {
					return r - '！' + '!'
				} else if twin, ok := numberTwins[r]; ok {
					return twin
				}
				return r
			}, text)
		}
	}
	return text
}

var numberTwins = map[rune]rune{'−': '-', '\u202f': ' ', '\u2009': ' ', '’': '\''}

// numbers is what a column's texts come to under one decimal mark.
type numbers struct {
	mark byte
	// misfit is the first label that is no number, or -1.
	misfit int
	// scale is the most decimals, whole the most digits before them, and count the most in all.
	scale, whole, count int
	code, infinite      bool
	// fraction says that some number is not whole; padded that some fraction ends in 0, and scales which there are.
	fraction, padded bool
	scales           uint64
	// separated is a label with a mark or a separator, or -1.
	separated int
}

func surveyNumbers(labels *texts, mark byte) numbers {
	s := numbers{mark: mark, misfit: -1, separated: -1}
	for i, text := range labels.all {
		n, ok := scanNumber(asciiNumber(text), mark)
		if !ok {
			s.misfit = i
			return s
		}
		for n.exponent && n.scale > 0 && n.count <= column.MaxDigits && n.digits%10 == 0 {
			n.digits, n.count, n.scale = n.digits/10, max(n.count-1, 0), n.scale-1
		}
		s.scale, s.whole, s.count = max(s.scale, n.scale), max(s.whole, n.count-n.scale), max(s.count, n.count)
		s.code, s.infinite = s.code || n.code, s.infinite || n.infinite
		if n.scale > 0 && (n.count > column.MaxDigits || n.scale > column.MaxDigits || n.digits%column.Pow10[n.scale] != 0) {
			s.fraction, s.padded, s.scales = true, s.padded || n.count <= column.MaxDigits && n.digits%10 == 0, s.scales|1<<min(n.scale, 63)
		}
		if s.separated < 0 && (n.marked || n.grouped && strings.ContainsAny(text, ".,")) {
			s.separated = i
		}
	}
	return s
}

// versions finds two labels like 9.1 and 9.10, which as numbers would become one.
func (s numbers) versions(labels *texts) (a, b string, found bool) {
	if !s.padded || s.scales&(s.scales-1) == 0 {
		return "", "", false
	}
	padded := map[string]string{}
	for pass := range 2 {
		for _, text := range labels.all {
			short := strings.TrimRight(text, "0")
			switch other, known := padded[short]; {
			case strings.IndexByte(text, s.mark) < 0 || short[len(short)-1] == s.mark || strings.ContainsAny(text, "eE"):
			case known && other != text:
				return text, other, true
			case pass == 0 && short != text:
				padded[short] = text
			}
		}
	}
	return "", "", false
}

func (s numbers) hasVersions(labels *texts) bool {
	_, _, found := s.versions(labels)
	return found
}

// rounded finds a whole number that a float would change, or -1.
func (s numbers) rounded(labels *texts) int {
	for i, text := range labels.all {
		if digits := plainNumber(text, s.mark); len(digits) > 15 && strings.Trim(digits, "-0123456789") == "" {
			if f, _ := strconv.ParseFloat(digits, 64); strconv.FormatFloat(f, 'f', -1, 64) != digits && strconv.FormatFloat(f, 'f', 0, 64) != digits {
				return i
			}
		}
	}
	return -1
}

// mostDecimals is where decimals end and floats begin: longer fractions come from a float being printed.
const mostDecimals = 8

// typeFor chooses the type that holds all the numbers, of the wanted kind if there is one.
func (s numbers) typeFor(want column.Kind) (t column.Type, ok bool) {
	// A float has 17 digits, but programs print up to 21 before they turn to an exponent.
	const floatDigits, printedDigits = 17, 21
	exact := !s.infinite && s.whole+s.scale <= column.MaxWideDigits
	switch {
	case want == column.Float, !exact && s.count <= printedDigits, want != column.Decimal && s.scale > mostDecimals && s.count <= floatDigits:
		return column.Type{Kind: column.Float}, true
	case want != column.Decimal && !s.fraction && (s.scale <= 1 || want == column.Int):
		t.Kind = column.Int // 12.0 is how pandas writes a whole number in a column with gaps
	default:
		t.Kind, t.Scale = column.Decimal, s.scale
	}
	return t, exact
}

// value reads a label as a number of a type, and fails only if that is too narrow.
func (s numbers) value(text string, t column.Type) (column.Value, bool) {
	text = asciiNumber(text)
	if t.Kind == column.Float {
		f, _ := strconv.ParseFloat(plainNumber(text, s.mark), 64)
		return column.Value{Key: column.FloatKey(f)}, !math.IsNaN(f)
	}
	n, _ := scanNumber(text, s.mark)
	if shift := t.Scale - n.scale; !t.Wide && max(shift, 0)+n.count <= column.MaxDigits && max(shift, -shift) <= column.MaxDigits {
		if shift < 0 {
			return column.Value{Key: n.digits / column.Pow10[-shift]}, true
		}
		return column.Value{Key: n.digits * column.Pow10[shift]}, true
	}
	if whole, ok := column.IntID(text); ok && t.Scale == 0 {
		return t.FromUnscaled(big.NewInt(whole))
	}
	return t.Parse(plainNumber(text, s.mark), nil)
}
