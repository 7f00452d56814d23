package column

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// Text is a value as users read and write it.
func (t Type) Text(v Value, clock *Clock) string { return string(t.AppendText(nil, v, clock)) }

// AppendText appends a value as users read and write it. Timestamps are RFC 3339, in the clock's zone.
func (t Type) AppendText(dst []byte, v Value, clock *Clock) []byte {
	switch t.Kind {
	case Int, Decimal:
		start := len(dst)
		if t.Wide {
			dst = t.Unscaled(v).Append(dst, 10)
		} else {
			dst = AppendInt(dst, v.Key)
		}
		return placePoint(dst, start, t.Scale)
	case Float:
		return appendFloat(dst, KeyFloat(v.Key), t.Single)
	case Bool:
		return strconv.AppendBool(dst, v.Key != 0)
	case Date:
		return appendDate(dst, v.Key)
	case Timestamp:
		return appendTimestamp(dst, v.Key, clock)
	default:
		return append(dst, v.Label...)
	}
}

// placePoint turns the integer at dst[start:] into a decimal.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	dst = append(dst, 0)
	point := len(dst) - 1 - scale
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

func appendFloat(dst []byte, f float64, single bool) []byte {
	size, format := 64, byte('f')
	if single {
		size = 32
	}
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, size)
}

func appendDate(dst []byte, date int64) []byte {
	year, month, day := Civil(date)
	if year < 0 || year > 9999 {
		return time.Unix(date*86_400, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

func appendTimestamp(dst []byte, timestamp int64, clock *Clock) []byte {
	offset := clock.Offset(timestamp)
	if offset%(60*Second) != 0 {
		offset = 0 // RFC 3339 cannot write the local mean time of long ago
	}
	date := FloorDiv(timestamp+offset, Day)
	inDay := timestamp + offset - date*Day
	seconds := int(inDay / Second)
	dst = appendPair(append(appendDate(dst, date), 'T'), seconds/3600)
	dst = appendPair(append(appendPair(append(dst, ':'), seconds/60%60), ':'), seconds%60)
	if micros := int(inDay % Second); micros != 0 {
		dst = appendPair(appendPair(appendPair(append(dst, '.'), micros/10_000), micros/100%100), micros%100)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	sign, minutes := byte('+'), int(offset/(60*Second))
	switch {
	case minutes == 0:
		return append(dst, 'Z')
	case minutes < 0:
		sign, minutes = '-', -minutes
	}
	return appendPair(append(appendPair(append(dst, sign), minutes/60), ':'), minutes%60)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
