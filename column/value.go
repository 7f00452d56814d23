package column

import (
	"cmp"
	"math"
	"math/big"
	"strings"
)

// Value is one value of a known Type: its label if the type is labelled, and its key otherwise.
type Value struct {
	Key   int64
	Label string
}

// Compare orders two values of one type.
func (v Value) Compare(other Value) int {
	return cmp.Or(cmp.Compare(v.Key, other.Key), strings.Compare(v.Label, other.Label))
}

// Telling reports whether a value could name a person: text, or a number as long as a phone's.
func (t Type) Telling(v Value) bool {
	return t.Kind == String || t.Kind == Int && (t.Wide || v.Key >= 1e6)
}

// FloatKey turns a float's sign and magnitude into two's complement, which sorts correctly, makes -0 equal 0, and
// keeps the trailing zeros that packing looks for. NaN is never stored.
func FloatKey(f float64) int64 {
	word := int64(math.Float64bits(f))
	sign := word >> 63
	return (word&math.MaxInt64 ^ sign) - sign
}

// KeyFloat undoes FloatKey.
func KeyFloat(key int64) float64 {
	sign := key >> 63
	return math.Float64frombits(uint64((key ^ sign) - sign | sign<<63))
}

// Units of a timestamp's key.
const (
	Second = 1_000_000
	Day    = 86_400 * Second
)

const wideBytes = 16

var wideOffset = new(big.Int).Lsh(big.NewInt(1), wideBytes*8-1)

// WideLabel holds a 128-bit integer as 16 big-endian bytes with the sign flipped, so that labels sort as numbers do.
func WideLabel(n *big.Int) (label string, fits bool) {
	shifted := new(big.Int).Add(n, wideOffset)
	if shifted.Sign() < 0 || shifted.BitLen() > wideBytes*8 {
		return "", false
	}
	return string(shifted.FillBytes(make([]byte, wideBytes))), true
}

// Unscaled is an exact number's digits, without regard to its point.
func (t Type) Unscaled(v Value) *big.Int {
	if !t.Wide {
		return big.NewInt(v.Key)
	}
	n := new(big.Int).SetBytes([]byte(v.Label))
	return n.Sub(n, wideOffset)
}

// FromUnscaled undoes Unscaled, if the type has room for the number.
func (t Type) FromUnscaled(n *big.Int) (v Value, fits bool) {
	if t.Wide {
		v.Label, fits = WideLabel(n)
		return v, fits
	}
	return Value{Key: n.Int64()}, n.IsInt64()
}

// Rat is an exact number's value.
func (t Type) Rat(v Value) *big.Rat { return new(big.Rat).SetFrac(t.Unscaled(v), BigPow10(t.Scale)) }

// Float is the float nearest to a number.
func (t Type) Float(v Value) float64 {
	switch {
	case t.Kind == Float:
		return KeyFloat(v.Key)
	case !t.Wide && t.Scale <= MaxDigits && -1<<53 <= v.Key && v.Key <= 1<<53:
		return float64(v.Key) / float64(Pow10[t.Scale])
	}
	f, _ := t.Rat(v).Float64()
	return f
}

// MaxDigits is how many decimal digits always fit an int64, and MaxWideDigits a wide number.
const (
	MaxDigits     = 18
	MaxWideDigits = 38
)

// Pow10 has the powers of ten that fit an int64.
var Pow10 = func() (powers [MaxDigits + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// BigPow10 returns 10^n.
func BigPow10(n int) *big.Int {
	if n <= MaxDigits {
		return big.NewInt(Pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}
