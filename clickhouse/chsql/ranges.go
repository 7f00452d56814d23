package chsql

import (
	"math"
	"math/big"
	"strings"

	"profiled/column"
	"profiled/expr"
)

// pieces is a set of values as a person would write it.
type pieces struct {
	points []column.Value
	// stretches are each the comparisons that a value must pass, with %[1]s for it.
	stretches [][]string
}

func (p pieces) all() bool   { return len(p.stretches) == 1 && len(p.stretches[0]) == 0 }
func (p pieces) empty() bool { return len(p.points)+len(p.stretches) == 0 }

// fewPoints is how many values it is faster to look for in a list one by one.
const fewPoints = 4

func (s *Scope) in(in *expr.In) test {
	t, v, ranges := in.Operand.Type(), s.scalar(in.Operand), in.Ranges
	gaps := ranges.Complement(t)
	negated := len(gaps) > 0 && len(gaps) < len(ranges)
	if negated {
		ranges = gaps
	}
	set := s.cut(t, v.span, ranges)
	switch everything := set.all() != negated; {
	case !set.all() && !set.empty():
	case v.throws: // the overflow may be why nothing seems left to test
		return s.letTest(v, func(v value) test {
			return testing(v, "%s %s %[1]s", v, map[bool]string{true: "=", false: "<"}[everything])
		})
	case !everything:
		return test{sql: "false"}
	case t.List:
		return test{sql: "notEmpty(" + v.sql + ")"}
	default:
		return test{sql: s.withoutNaN(v).sql + " IS NOT NULL"}
	}
	if t.List && !negated && len(set.stretches) == 0 && len(set.points) <= fewPoints {
		var terms []test
		for _, point := range set.points {
			terms = append(terms, testing(v, "has(%s, %s)", v, s.Value(t, point)))
		}
		return connect("OR", terms)
	}
	if negated {
		v = s.withoutNaN(v)
	}
	if _, stored := in.Operand.(*expr.Field); !stored && t.Kind == column.Float && len(set.points) > 1 {
		v = v.with("(%s + 0)", v) // IN tells -0 from 0
	}
	return s.anyElement(v, t, func(v value) test {
		if len(set.stretches) == 0 {
			return s.among(v, t, set.points, negated)
		}
		formula := func(v value) test { return s.inPieces(v, t, set, negated) }
		if len(set.points) == 0 && len(set.stretches) == 1 && len(set.stretches[0]) == 1 {
			return formula(v)
		}
		return s.letTest(v, formula)
	})
}

func (s *Scope) letTest(v value, formula func(value) test) (t test) {
	sql := s.let(v, func(v value) value {
		t = formula(v)
		return value{sql: t.sql}
	}).sql
	t.sql, t.compound = sql, t.compound && sql == t.sql
	return t
}

func (s *Scope) among(v value, t column.Type, points []column.Value, negated bool) test {
	equals, in := "=", "IN"
	if negated {
		equals, in = "!=", "NOT IN"
	}
	if len(points) == 1 {
		return testing(v, "%s %s %s", v, equals, s.Value(t, points[0]))
	}
	return testing(v, "%s %s %s", v, in, s.Values(t, points))
}

func (s *Scope) inPieces(v value, t column.Type, set pieces, negated bool) test {
	var terms []test
	if len(set.points) > 0 {
		terms = append(terms, s.among(v, t, set.points, false))
	}
	for _, stretch := range set.stretches {
		var ends []test
		for _, end := range stretch {
			ends = append(ends, testing(v, end, v))
		}
		terms = append(terms, connect("AND", ends))
	}
	if negated {
		return connect("OR", terms).opposite()
	}
	return connect("OR", terms)
}

// cut sorts ranges into pieces, without the parts that a value cannot be in.
func (s *Scope) cut(t column.Type, possible span, ranges expr.Ranges) (set pieces) {
	if t.Kind == column.String {
		return s.cutTexts(ranges)
	}
	if t.Kind == column.Float {
		possible = between(column.FloatKey(math.Inf(-1)), column.FloatKey(math.Inf(1)))
	}
	key := func(b expr.Bound) *big.Int {
		n := plus(possible.high, 1)
		if !b.Past {
			n = keyAt(t, b.Value)
		}
		return spanning(spanning(n, possible.low).high, plus(possible.high, 1)).low
	}
	// An IN list has runs of neighbours, which are best made points again.
	run := big.NewInt(1)
	if len(ranges) > 2 {
		run = big.NewInt(64)
	}
	for _, r := range ranges {
		low, past := key(r.Low), key(r.High)
		if new(big.Int).Sub(past, low).Cmp(run) <= 0 {
			for n := low; n.Cmp(past) < 0; n = plus(n, 1) {
				point, _ := t.FromUnscaled(n)
				set.points = append(set.points, point)
			}
			continue
		}
		var ends []string
		if low.Cmp(possible.low) > 0 {
			ends = append(ends, s.end(t, ">=", low, ">", plus(low, -1)))
		}
		if past.Cmp(possible.high) <= 0 {
			ends = append(ends, s.end(t, "<", past, "<=", plus(past, -1)))
		}
		set.stretches = append(set.stretches, ends)
	}
	return set
}

func plus(n *big.Int, step int64) *big.Int { return new(big.Int).Add(n, big.NewInt(step)) }

// keyAt is the first key at or after a bound. A wide number's bound is empty before all, and has a byte more after one.
func keyAt(t column.Type, bound column.Value) *big.Int {
	least, _ := t.FromUnscaled(spanOf(t).low)
	switch size := len(least.Label); {
	case len(bound.Label) < size:
		return spanOf(t).low
	case len(bound.Label) > size:
		return plus(t.Unscaled(column.Value{Label: bound.Label[:size]}), 1)
	}
	return t.Unscaled(bound)
}

// end writes the end of a stretch in whichever of two equal ways has the rounder number: > 0.5, not >= 0.5000000000000001.
func (s *Scope) end(t column.Type, operator string, key *big.Int, otherOperator string, otherKey *big.Int) string {
	digits := func(key *big.Int) int {
		if t.Kind == column.Float {
			return len(floatLiteral(key.Int64()))
		}
		return len(strings.TrimRight(key.String(), "0"))
	}
	if digits(otherKey) < digits(key) {
		operator, key = otherOperator, otherKey
	}
	bound, _ := t.FromUnscaled(key)
	return "%[1]s " + operator + " " + s.Value(t, bound)
}

func (s *Scope) cutTexts(ranges expr.Ranges) (set pieces) {
	end := func(operator, operatorAfter, bound string) string {
		if text, after := strings.CutSuffix(bound, "\x00"); after {
			operator, bound = operatorAfter, text
		}
		return "%[1]s " + operator + " " + s.Text(bound)
	}
	for _, r := range ranges {
		var ends []string
		switch low, high := r.Low.Value.Label, r.High.Value.Label; {
		case !r.High.Past && high == low+"\x00":
			set.points = append(set.points, r.Low.Value)
			continue
		case !r.High.Past && high == low+"\xff":
			ends = []string{"startsWith(%[1]s, " + s.Text(low) + ")"}
		default:
			if low != "" {
				ends = append(ends, end(">=", ">", low))
			}
			if !r.High.Past {
				ends = append(ends, end("<", "<=", high))
			}
		}
		set.stretches = append(set.stretches, ends)
	}
	return set
}
