package column

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Parse reads a value in the form that Text writes, or a near one. It fails rather than lose a digit.
func (t Type) Parse(text string, clock *Clock) (v Value, ok bool) {
	switch t.Kind {
	case Int, Decimal:
		number, ok := ParseNumber(text)
		if !ok || !number.Mul(number, new(big.Rat).SetInt(BigPow10(t.Scale))).IsInt() {
			return v, false
		}
		return t.FromUnscaled(number.Num())
	case Float:
		size := 64
		if t.Single {
			size = 32
		}
		f, err := strconv.ParseFloat(text, size)
		return Value{Key: FloatKey(f)}, err == nil && !math.IsNaN(f) && !strings.ContainsAny(text, "_xX")
	case Bool:
		b, err := strconv.ParseBool(strings.ToLower(text))
		if b {
			v.Key = 1
		}
		return v, err == nil
	case Date:
		moment, ok := ParseMoment(text)
		date := FloorDiv(moment.Wall, Day)
		return Value{Key: date}, ok && date*Day == moment.Wall
	case Timestamp:
		moment, ok := ParseMoment(text)
		return Value{Key: moment.Timestamp(clock)}, ok
	default:
		return Value{Label: text}, true
	}
}

// ParseNumber reads a decimal number, with an exponent of up to three digits, exactly.
func ParseNumber(text string) (*big.Rat, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(n), true
	}
	exponent := strings.IndexAny(text, "eE")
	if len(text) > 1000 || strings.Trim(text, "+-.0123456789eE") != "" ||
		exponent >= 0 && len(strings.TrimLeft(text[exponent+1:], "+-0")) > 3 {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// IntID returns the integer that prints as exactly this text, if there is one: 42, but not 042 or +42.
func IntID(text string) (int64, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || len(digits) > MaxDigits+1 || digits[0] == '0' && text != "0" {
		return 0, false
	}
	var n uint64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	if negative {
		return -int64(n), n <= -math.MinInt64
	}
	return int64(n), n <= math.MaxInt64
}

// Moment is a date or a time as it was written.
type Moment struct {
	Wall, Offset     int64
	HasTime, HasZone bool
}

// Timestamp is the moment's start, read on the clock if it has no zone of its own.
func (m Moment) Timestamp(clock *Clock) int64 {
	if m.HasZone {
		return m.Wall - m.Offset
	}
	return clock.Timestamp(m.Wall)
}

// ParseMoment reads a date with the year first (2027-01-02, 2027/1/2, 2027年1月2日) and the time that may follow it.
func ParseMoment(text string) (Moment, bool) {
	parts, rest, ok := SplitDate(text)
	if !ok || parts[0].Digits != 4 || parts[2].Digits > 2 {
		return Moment{}, false
	}
	return MomentOf(parts[0].N, parts[1].N, parts[2].N, rest)
}

// DatePart is one of the three numbers of a date.
type DatePart struct{ N, Digits int }

// SplitDate takes three numbers off the front of text. The same mark, one of - / . stands between them, or 年月日.
func SplitDate(text string) (parts [3]DatePart, rest string, ok bool) {
	parts[0], rest = leadingNumber(text, 4)
	marks := [3]string{"年", "月", "日"}
	if rest != "" && (rest[0] == '-' || rest[0] == '/' || rest[0] == '.') {
		marks = [3]string{rest[:1], rest[:1], ""}
	}
	for i, mark := range marks {
		if rest, ok = strings.CutPrefix(rest, mark); !ok || parts[i].Digits == 0 {
			return parts, "", false
		}
		if i < 2 {
			parts[i+1], rest = leadingNumber(rest, 2+2*i)
		}
	}
	return parts, rest, true
}

func leadingNumber(text string, mostDigits int) (part DatePart, rest string) {
	for ; part.Digits < min(len(text), mostDigits) && text[part.Digits]-'0' <= 9; part.Digits++ {
		part.N = part.N*10 + int(text[part.Digits]-'0')
	}
	return part, text[part.Digits:]
}

// MomentOf checks a date and reads what followed it: nothing, or a time like "T08:05:00.25+08:00" or " 8:05 PM".
// Digits past the microsecond are dropped.
func MomentOf(year, month, day int, rest string) (m Moment, ok bool) {
	date := DateKey(year, time.Month(month), day)
	if month < 1 || month > 12 || day < 1 || day > 28 && date >= DateKey(year, time.Month(month+1), 1) {
		return m, false
	}
	if m.Wall = date * Day; rest == "" {
		return m, true
	}
	m.HasTime = true
	var hour, minute, second, fraction DatePart
	hour, rest = leadingNumber(trimSpaces(strings.TrimPrefix(rest, "T")), 2)
	if rest, ok = strings.CutPrefix(rest, ":"); !ok {
		return m, false
	}
	minute, rest = leadingNumber(rest, 2)
	if rest, ok = strings.CutPrefix(rest, ":"); ok {
		if second, rest = leadingNumber(rest, 2); second.Digits != 2 {
			return m, false
		}
		if rest != "" && (rest[0] == '.' || rest[0] == ',') {
			fraction, rest = leadingNumber(rest[1:], 6)
			rest = strings.TrimLeft(rest, "0123456789")
		}
	}
	rest = trimSpaces(rest)
	if len(rest) >= 2 && rest[1]|' ' == 'm' && (rest[0]|' ' == 'a' || rest[0]|' ' == 'p') && hour.N >= 1 && hour.N <= 12 {
		if hour.N %= 12; rest[0]|' ' == 'p' {
			hour.N += 12
		}
		rest = trimSpaces(rest[2:])
	}
	m.Wall += int64((hour.N*60+minute.N)*60+second.N)*Second + int64(fraction.N)*Pow10[6-fraction.Digits]
	m.HasZone = rest != ""
	m.Offset, ok = parseOffset(rest)
	return m, ok && hour.Digits > 0 && hour.N < 24 && minute.Digits == 2 && minute.N < 60 && second.N < 60
}

func trimSpaces(text string) string {
	for text != "" && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

func parseOffset(text string) (offset int64, ok bool) {
	switch {
	case text == "" || text == "Z" || text == "UTC" || text == "GMT":
		return 0, true
	case text[0] != '+' && text[0] != '-':
		return 0, false
	}
	hours, rest := leadingNumber(text[1:], 2)
	minutes, rest := leadingNumber(strings.TrimPrefix(rest, ":"), 2)
	if offset = int64(hours.N*60+minutes.N) * 60 * Second; text[0] == '-' {
		offset = -offset
	}
	return offset, rest == "" && hours.Digits == 2 && hours.N < 24 && minutes.Digits != 1 && minutes.N < 60
}
