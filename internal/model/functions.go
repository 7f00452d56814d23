package model

import (
	"math"
	"math/big"
	"time"
)

// compute applies arithmetic or a function to arguments that are all present.
func compute(e *Expr, args []Value, now time.Time) Value {
	switch zone := now.Location(); e.Op {
	case "now":
		return now
	case "today":
		return dayOf(now)
	case "year":
		return Number(int64(dayOf(args[0]).civil().Year()))
	case "month":
		return Number(int64(dayOf(args[0]).civil().Month()))
	case "day":
		return Number(int64(dayOf(args[0]).civil().Day()))
	case "shift":
		return shift(args[0], int(Approximate(args[1])), e.Text, zone)
	case "date_trunc":
		return truncate(args[0], e.Text, zone)
	case "date_diff":
		return Number(difference(args[0], args[1], e.Text, zone))
	}
	args = append(args, new(big.Rat)) // round has no decimals by default
	a, aExact := args[0].(*big.Rat)
	b, bExact := args[1].(*big.Rat)
	if aExact && bExact {
		return exactly(e.Op, a, b)
	}
	if f := approximately(e.Op, Approximate(args[0]), Approximate(args[1])); !math.IsNaN(f) {
		return f
	}
	return nil
}

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func exactly(op string, a, b *big.Rat) Value {
	r := new(big.Rat)
	switch {
	case op == "+":
		return r.Add(a, b)
	case op == "-":
		return r.Sub(a, b)
	case op == "*":
		return r.Mul(a, b)
	case op == "negate":
		return r.Neg(a)
	case op == "abs":
		return r.Abs(a)
	case op == "floor":
		return floor(a)
	case op == "round": // halves go away from zero
		unit := pow10(int(-b.Num().Int64()))
		r = floor(r.Abs(a).Quo(r, unit).Add(r, big.NewRat(1, 2)))
		return r.Mul(r, unit).Mul(r, Number(int64(a.Sign())))
	case b.Sign() == 0:
		return nil
	case op == "/":
		return Approximate(r.Quo(a, b))
	default: // the remainder has the sign of a
		r.Quo(a, b)
		r.SetInt(new(big.Int).Quo(r.Num(), r.Denom()))
		return r.Sub(a, r.Mul(r, b))
	}
}

func approximately(op string, a, b float64) float64 {
	switch {
	case op == "+":
		return a + b
	case op == "-":
		return a - b
	case op == "*":
		return a * b
	case op == "negate":
		return -a
	case op == "abs":
		return math.Abs(a)
	case op == "floor":
		return math.Floor(a)
	case op == "round":
		return math.Round(a)
	case b == 0:
		return math.NaN()
	case op == "/":
		return a / b
	default:
		return math.Mod(a, b)
	}
}
