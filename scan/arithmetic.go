package scan

import (
	"math"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
)

// vectorKernel returns a way to compute a call for a whole chunk, or nil. It looks at every row, valid or not, so on
// an overflow it only reports false, and the call's own kernel decides.
func vectorKernel(call *expr.Call) func(out, a, b *vector) bool {
	from := call.Args[0].Type()
	switch {
	case from.Wide || call.T.Wide:
		return nil
	case call.Fn == expr.FnFloat:
		return convertVector(call.N)
	case from.Kind == column.Float:
		return floatVector(call.Fn)
	case call.Fn == expr.FnCast && from.Kind.Exact() && call.T.Scale-from.Scale <= column.MaxDigits:
		factor := filled(column.Pow10[call.T.Scale-from.Scale])
		return func(out, a, _ *vector) bool { return multiply(out, a, factor) }
	case call.Fn == expr.FnDiff && call.Unit == expr.Day:
		return func(out, a, b *vector) bool { return subtract(out, b, a) }
	}
	return map[expr.Fn]func(out, a, b *vector) bool{expr.FnAdd: add, expr.FnSub: subtract, expr.FnMul: multiply}[call.Fn]
}

func filled(n int64) *vector {
	v := new(vector)
	for i := range v.ints {
		v.ints[i] = n
	}
	return v
}

func convertVector(exponent int) func(out, a, _ *vector) bool {
	factor := math.Pow10(max(exponent, 0))
	divisor := filled(int64(math.Float64bits(math.Pow10(-exponent))))
	return func(out, a, _ *vector) bool {
		if out.floats().Convert(&a.ints, factor); exponent < 0 {
			out.floats().Div(out.floats(), divisor.floats())
		}
		return true
	}
}

func floatVector(fn expr.Fn) func(out, a, b *vector) bool {
	compute := map[expr.Fn]func(out, a, b *bits.Floats){
		expr.FnAdd: (*bits.Floats).Add, expr.FnSub: (*bits.Floats).Sub, expr.FnMul: (*bits.Floats).Mul, expr.FnDiv: (*bits.Floats).Div,
	}[fn]
	if compute == nil {
		return nil
	}
	return func(out, a, b *vector) bool {
		compute(out.floats(), a.floats(), b.floats())
		out.dropNaN()
		return true
	}
}

func add(out, a, b *vector) bool      { return out.ints.Add(&a.ints, &b.ints) }
func subtract(out, a, b *vector) bool { return out.ints.Sub(&a.ints, &b.ints) }
func multiply(out, a, b *vector) bool { return out.ints.Mul(&a.ints, &b.ints) }
