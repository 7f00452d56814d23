package chsql

import (
	"math/big"
	"slices"

	"profiled/column"
	"profiled/expr"
)

// ClickHouse's integers wrap around. So each step is computed in a type that holds whatever it can give, and a call
// whose result may then not fit its own type is checked.

func constant(n *big.Int) value {
	if !n.IsInt64() { // ClickHouse would read a float
		return value{sql: "toInt256('" + n.String() + "')", span: span{n, n}}
	}
	return value{sql: n.String(), span: span{n, n}}
}

func number(n int64) value { return constant(big.NewInt(n)) }

// holding converts a value to a signed type of at least 64 bits that also holds a span.
func (v value) holding(s span) value { return v.as(s.join(v.span).join(int64s).narrowest()) }

// compute is a + b, a - b or a * b.
func compute(a value, operator string, b value) value {
	apply := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}[operator]
	var corners []*big.Int
	for _, x := range []*big.Int{a.low, a.high} {
		corners = append(corners, apply(new(big.Int), x, b.low), apply(new(big.Int), x, b.high))
	}
	result := spanning(corners...)
	if !result.within(int64s) { // up to there ClickHouse widens by itself
		a = a.holding(result)
	}
	return a.with("(%s %s %s)", a, operator, b).in(result)
}

func add(v value, n int64) value {
	if n == 0 {
		return v
	}
	return compute(v, "+", number(n))
}

func times(v value, n int64) value {
	if n == 1 {
		return v
	}
	return compute(v, "*", number(n))
}

// scaled is v × 10^digits.
func scaled(v value, digits int) value {
	if digits == 0 {
		return v
	}
	return compute(v, "*", constant(column.BigPow10(digits)))
}

// quotient divides by a positive constant and rounds toward zero.
func quotient(v, by value) value {
	return v.with("intDiv(%s, %s)", v.holding(by.span), by.holding(v.span)).
		in(span{new(big.Int).Quo(v.low, by.low), new(big.Int).Quo(v.high, by.low)})
}

// remainder has the sign of a, and is missing where b is 0. ClickHouse gets it wrong for mixed signedness, and fails
// for the least integer and -1.
func remainder(a, b value) value {
	both := a.join(b.span)
	if between(-1, -1).within(b.span) {
		both = both.join(a.mirrored())
	}
	if b = b.holding(both); between(0, 0).within(b.span) {
		b = b.with("nullIf(%s, 0)", b)
		b.null = true
	}
	most := spanning(a.mirrored().high, b.mirrored().high).low
	result := span{new(big.Int).Neg(most), most}
	if a.low.Sign() >= 0 {
		result.low = new(big.Int)
	}
	return a.with("(%s %% %s)", a.holding(both), b).in(result)
}

// floorDiv divides by a positive constant and rounds down.
func (s *Scope) floorDiv(v, by value) value {
	switch {
	case by.sql == "1":
		return v
	case v.low.Sign() >= 0:
		return quotient(v, by)
	}
	return s.let(v, func(v value) value { return v.with("(%s - (%s < 0))", quotient(v, by), remainder(v, by)) }).
		in(span{new(big.Int).Div(v.low, by.low), new(big.Int).Div(v.high, by.low)})
}

// floorMod is what floorDiv leaves, of a value that fits an Int64.
func floorMod(v value, by int64) value {
	return v.with("positiveModulo(%s, toInt64(%d))", v.as("Int64"), by).as("Int64").in(between(0, by-1))
}

func (s *Scope) exactCall(call *expr.Call, a, b value) value {
	scale := call.Args[0].Type().Scale
	unit := constant(column.BigPow10(max(scale-call.N, 0)))
	switch call.Fn {
	case expr.FnAdd:
		return compute(a, "+", b)
	case expr.FnSub:
		return compute(a, "-", b)
	case expr.FnMul:
		return compute(a, "*", b)
	case expr.FnMod:
		return remainder(a, b)
	case expr.FnAbs:
		result := span{new(big.Int), a.mirrored().high}
		return a.with("abs(%s)", a).in(result).holding(result)
	case expr.FnFloor:
		return s.floorDiv(a, unit)
	case expr.FnRound:
		if unit.sql == "1" {
			return a
		}
		return scaled(s.let(a, func(a value) value {
			return compute(quotient(a, unit), "+", quotient(times(remainder(a, unit), 2), unit))
		}), max(-call.N, 0))
	}
	return scaled(a, call.T.Scale-scale)
}

// check fails the statement, in a way that Params.Cause knows, where a call's result is outside a span.
func (s *Scope) check(call *expr.Call, v value, allowed span) value {
	if v.within(allowed) {
		return v
	}
	if !slices.Contains(s.checked, call) {
		s.checked = append(s.checked, call)
	}
	v = s.let(v, func(v value) value {
		return v.with("(%s + throwIf(ifNull(%[1]s NOT BETWEEN %s AND %s, 0), 'overflow %d'))",
			v, constant(allowed.low), constant(allowed.high), slices.Index(s.checked, call))
	})
	v.throws = true
	return v.in(allowed).holding(allowed)
}
