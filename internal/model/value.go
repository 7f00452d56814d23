// Package model is the naive twin of the engine, for tests: tables held row by row, expressions evaluated one user at
// a time with math/big and package time, and generators of both. It imports nothing of the product, so that the two
// cannot share a mistake.
package model

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Value is a string, a *big.Rat, a float64, a bool, a Day or a time.Time. Missing is nil.
type Value any

// Day is a date, in days since 1970-01-01.
type Day int

// Kind is the type of a column in a source.
type Kind int

// The kinds.
const (
	String Kind = iota
	Int
	Unsigned
	Decimal
	Float
	Float32
	Bool
	Date
	Timestamp
)

// String is the type that the product reports for the kind.
func (k Kind) String() string {
	return [...]string{"string", "int", "int", "decimal", "float", "float", "bool", "date", "timestamp"}[k]
}

// Number is an exact number.
func Number(n int64) *big.Rat { return new(big.Rat).SetInt64(n) }

func pow10(n int) *big.Rat {
	r, _ := new(big.Rat).SetString("1e" + strconv.Itoa(n))
	return r
}

// Approximate is the float nearest to a number.
func Approximate(v Value) float64 {
	if r, ok := v.(*big.Rat); ok {
		f, _ := r.Float64()
		return f
	}
	return v.(float64)
}

// Compare orders two values. Against a date a timestamp is its day, and against a float a fraction is its nearest float.
func Compare(a, b Value) int {
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case bool:
		return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b.(bool)))
	case Day:
		return cmp.Compare(a, dayOf(b))
	case time.Time:
		if b, ok := b.(time.Time); ok {
			return a.Compare(b)
		}
	case float64:
		if b, ok := b.(float64); ok {
			return cmp.Compare(a, b)
		}
	case *big.Rat:
		return compareExact(a, b)
	}
	return -Compare(b, a)
}

func compareExact(a *big.Rat, b Value) int {
	switch f, float := b.(float64); {
	case float && math.IsInf(f, 0):
		return cmp.Compare(0, f)
	case float && a.IsInt():
		return new(big.Float).SetInt(a.Num()).Cmp(big.NewFloat(f))
	case float:
		return cmp.Compare(Approximate(a), f)
	case a.IsInt() && b.(*big.Rat).IsInt():
		return a.Num().Cmp(b.(*big.Rat).Num())
	}
	return a.Cmp(b.(*big.Rat))
}

// Text prints a value, so that two of one kind are equal if their texts are.
func Text(v Value) string {
	switch v := v.(type) {
	case *big.Rat:
		scale, _ := v.FloatPrec()
		return v.FloatString(scale)
	case float64:
		if v == 0 {
			return "0"
		}
		return strconv.FormatFloat(v, 'g', -1, 64)
	case Day:
		return v.civil().Format(time.DateOnly)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(v)
}

// Parse reads a value as the product prints it.
func (k Kind) Parse(text string) (Value, error) {
	switch k {
	case String:
		return text, nil
	case Float:
		return strconv.ParseFloat(text, 64)
	case Float32:
		return strconv.ParseFloat(text, 32)
	case Bool:
		return strconv.ParseBool(text)
	case Date:
		t, err := time.Parse(time.DateOnly, text)
		return dayOf(t), err
	case Timestamp:
		return time.Parse(time.RFC3339Nano, text)
	default:
		if r, ok := new(big.Rat).SetString(text); ok {
			return r, nil
		}
		return nil, fmt.Errorf("%q is not a number", text)
	}
}
