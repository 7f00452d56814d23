package chsql

import (
	"math"

	"profiled/column"
	"profiled/expr"
)

func (s *Scope) floatCall(call *expr.Call, a, b value) value {
	factor := floatLiteral(column.FloatKey(math.Pow10(max(call.N, -call.N))))
	switch call.Fn {
	case expr.FnFloat:
		switch a = nearestFloat(a, 0); {
		case call.N < 0:
			return a.with("(%s / %s)", a, factor)
		case call.N > 0:
			return a.with("(%s * %s)", a, factor)
		}
		return a
	case expr.FnAbs, expr.FnFloor:
		return a.with("%s(%s)", call.Fn, a)
	case expr.FnRound:
		return s.let(a, func(a value) value {
			switch {
			case call.N < 0:
				return a.with("(%s * %s)", roundHalfAway(a.with("(%s / %s)", a, factor)), factor)
			case call.N == 0:
				return roundHalfAway(a)
			}
			digits := a.with("(%s * %s)", a, factor)
			return a.with("if(abs(%s) >= %d, %s, %s / %s)", digits, 1<<52, a, roundHalfAway(digits), factor)
		})
	case expr.FnMod:
		a = s.floatRemainder(a, b)
	case expr.FnDiv:
		a = a.with("divideOrNull(%s, %s)", a, b)
		a.null = true
	default:
		a = a.with("(%s %s %s)", a, map[expr.Fn]string{expr.FnAdd: "+", expr.FnSub: "-", expr.FnMul: "*"}[call.Fn], b)
	}
	a.nan = true // from infinities
	return a
}

// roundHalfAway adds the float just below a half. ClickHouse's round takes halves to the even neighbour.
func roundHalfAway(v value) value {
	return v.with("trunc(%s + sign(%[1]s) * 0.49999999999999994)", v)
}

// nearestFloat is the float nearest to digits × 10^-scale. Where arithmetic would round twice, it goes through text.
func nearestFloat(digits value, scale int) value {
	switch {
	case scale == 0 && digits.within(int64s):
		return digits.with("toFloat64(%s)", digits)
	case scale <= column.MaxDigits && digits.within(signed(54)):
		return digits.with("(%s / 1e%d)", digits, scale)
	}
	return digits.with("toFloat64(concat(toString(%s), 'e-%d'))", digits, scale)
}

// floatRemainder is exact, where ClickHouse's % multiplies a rounded quotient back. Each float is a whole mantissa
// times a power of two, so it shifts a's mantissa up to its place, 64 bits at a time, and keeps the remainder by b's.
func (s *Scope) floatRemainder(a, b value) value {
	parts := func(f value) (mantissa, exponent value) {
		bits := f.with("reinterpretAsInt64(abs(%s))", f)
		exponent = f.with("greatest(bitShiftRight(%s, 52), 1)", bits)
		return f.with("(%s - bitShiftLeft(%s - 1, 52))", bits, exponent), exponent
	}
	return s.let(a.with("ifNull(%s, nan)", a), func(a value) value {
		return s.let(b.with("ifNull(%s, nan)", b), func(b value) value {
			ma, ea := parts(a)
			mb, eb := parts(b)
			shift, rest, done := a.with("greatest(%s - %s, 0)", ea, eb), s.variable(), s.variable()
			left := a.with("arrayFold((%s, %s) -> toInt128(bitShiftLeft(%[1]s, least(64, %[3]s - %[2]s)) %% greatest(%[4]s, 1)), "+
				"range(0, %[3]s + 1, 64), toInt128(%[5]s))", rest, done, shift, mb, ma)
			return a.with("multiIf(NOT isFinite(%s) OR isNaN(%s) OR %[2]s = 0, nan, abs(%[1]s) < abs(%[2]s), %[1]s, "+
				"sign(%[1]s) * toInt64(%[3]s) * (abs(%[2]s) / %[4]s))", a, b, left, mb)
		})
	})
}
