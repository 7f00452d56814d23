package expr

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"time"

	"profiled/column"
)

// Fn names what a Call computes.
type Fn string

// The functions. Both arguments of arithmetic have the result's type, except that a product's scales add up.
const (
	FnAdd   = Fn(OpAdd)
	FnSub   = Fn(OpSub)
	FnMul   = Fn(OpMul)
	FnDiv   = Fn(OpDiv) // of floats only
	FnMod   = Fn(OpMod)
	FnAbs   = Fn("abs")
	FnFloor = Fn("floor")
	FnRound = Fn("round")      // to N decimals, halves away from zero
	FnCast  = Fn("cast")       // to a wider exact number, or between dates and timestamps
	FnFloat = Fn("float")      // an exact number's digits × 10^N
	FnPart  = Fn("part")       // a date's year, month or day
	FnTrunc = Fn("date_trunc") // the start of the Unit that a time is in
	FnDiff  = Fn("date_diff")  // how many starts of a Unit come after the first time, up to the second
	FnShift = Fn("shift")      // a time + N × the second argument's Units
)

// Call is a function of one or two values. It is missing where an argument is.
type Call struct {
	Fn   Fn
	T    column.Type
	Args []Scalar
	Unit Unit
	N    int
	Node *Node
}

// Type implements Scalar.
func (c *Call) Type() column.Type { return c.T }

// OverflowError says that an exact result did not fit.
type OverflowError struct{ Call *Call }

func (e *OverflowError) Error() string {
	return fmt.Sprintf("%s overflows for some users; dividing one operand by 1 makes the arithmetic approximate", show(e.Call.Node))
}

// Outcome is how a kernel ended.
type Outcome uint8

// The outcomes.
const (
	OK Outcome = iota
	Missing
	Overflow
)

// Kernel computes a Call for one row. It defines each function; an engine may have faster ways to the same result.
type Kernel func(a, b column.Value) (column.Value, Outcome)

var maxDecimals = big.NewInt(column.MaxDigits)

// Kernel returns the call's kernel, for use on one goroutine.
func (c *Call) Kernel(zone *time.Location) Kernel {
	switch from := c.Args[0].Type(); {
	case from.Kind.Time():
		compute := c.timeKernel(column.NewClock(zone))
		return func(a, b column.Value) (column.Value, Outcome) {
			key, ok := compute(a.Key, b.Key)
			return column.Value{Key: key}, fits(ok)
		}
	case c.T.Kind == column.Float:
		compute := c.floatKernel()
		return func(a, b column.Value) (column.Value, Outcome) {
			f := compute(a, b)
			if math.IsNaN(f) {
				return column.Value{}, Missing
			}
			return column.Value{Key: column.FloatKey(f)}, OK
		}
	default:
		return c.exactKernel()
	}
}

func fits(ok bool) Outcome {
	if ok {
		return OK
	}
	return Overflow
}

func (c *Call) floatKernel() func(a, b column.Value) float64 {
	if c.Fn == FnFloat {
		digits, factor := column.Type{Kind: column.Int, Wide: c.Args[0].Type().Wide}, math.Pow10(max(c.N, -c.N))
		if c.N < 0 {
			return func(a, _ column.Value) float64 { return digits.Float(a) / factor }
		}
		return func(a, _ column.Value) float64 { return digits.Float(a) * factor }
	}
	compute := map[Fn]func(a, b float64) float64{
		FnAdd:   func(a, b float64) float64 { return a + b },
		FnSub:   func(a, b float64) float64 { return a - b },
		FnMul:   func(a, b float64) float64 { return a * b },
		FnMod:   math.Mod,
		FnAbs:   func(a, _ float64) float64 { return math.Abs(a) },
		FnFloor: func(a, _ float64) float64 { return math.Floor(a) },
		FnDiv: func(a, b float64) float64 {
			if b == 0 {
				return math.NaN()
			}
			return a / b
		},
		FnRound: func(a, _ float64) float64 {
			factor := float64(column.Pow10[max(c.N, -c.N)])
			switch {
			case c.N < 0:
				return math.Round(a/factor) * factor
			case math.Abs(a*factor) >= 1<<52:
				return a
			}
			return math.Round(a*factor) / factor
		},
	}[c.Fn]
	return func(a, b column.Value) float64 { return compute(column.KeyFloat(a.Key), column.KeyFloat(b.Key)) }
}

// exactKernel works in int64 where it can, and otherwise through big.Int.
func (c *Call) exactKernel() Kernel {
	from := c.Args[0].Type()
	// Rounding divides by 10^down; then it, or a cast, multiplies by 10^up.
	down, up := 0, c.T.Scale-from.Scale
	if c.Fn == FnRound || c.Fn == FnFloor {
		down, up = max(from.Scale-c.N, 0), max(-c.N, 0)
	}
	if c.T.Wide || down > column.MaxDigits || up > column.MaxDigits && c.Fn == FnCast {
		return c.bigKernel(down, up)
	}
	return func(x, y column.Value) (column.Value, Outcome) {
		a, b, ok := x.Key, y.Key, true
		switch c.Fn {
		case FnAdd:
			a, ok = Add(a, b)
		case FnSub:
			a, ok = Sub(a, b)
		case FnMul:
			a, ok = Mul(a, b)
		case FnMod:
			if b == 0 {
				return x, Missing
			}
			a %= b
		case FnAbs:
			a, ok = max(a, -a), a != math.MinInt64
		case FnFloor:
			a = column.FloorDiv(a, column.Pow10[down])
		case FnRound:
			unit := column.Pow10[down]
			a = a/unit + a%unit*2/unit
			fallthrough
		default:
			a, ok = Mul(a, column.Pow10[up])
		}
		return column.Value{Key: a}, fits(ok)
	}
}

func (c *Call) bigKernel(down, up int) Kernel {
	return func(x, y column.Value) (column.Value, Outcome) {
		a, b := c.Args[0].Type().Unscaled(x), new(big.Int)
		if len(c.Args) == 2 {
			b = c.Args[1].Type().Unscaled(y)
		}
		switch unit := column.BigPow10(down); c.Fn {
		case FnAdd:
			a.Add(a, b)
		case FnSub:
			a.Sub(a, b)
		case FnMul:
			a.Mul(a, b)
		case FnMod:
			if b.Sign() == 0 {
				return x, Missing
			}
			a.Rem(a, b)
		case FnAbs:
			a.Abs(a)
		case FnFloor:
			a.Div(a, unit)
		case FnRound:
			a.QuoRem(a, unit, b)
			a.Add(a, b.Quo(b.Lsh(b, 1), unit))
			fallthrough
		default:
			a.Mul(a, column.BigPow10(up))
		}
		value, ok := c.T.FromUnscaled(a)
		return value, fits(ok)
	}
}

// Add returns a + b and whether it fits.
func Add(a, b int64) (int64, bool) { return a + b, (a^(a+b))&(b^(a+b)) >= 0 }

// Sub returns a − b and whether it fits.
func Sub(a, b int64) (int64, bool) { return a - b, (a^b)&(a^(a-b)) >= 0 }

// Mul returns a × b and whether it fits.
func Mul(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
}
