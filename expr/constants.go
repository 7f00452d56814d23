package expr

import (
	"math"
	"math/big"
	"strings"

	"profiled/column"
)

// Constants have no type of their own while they are checked: they take one from what they meet.
type (
	// number is exact at any size. It is real once a division has had a part in it.
	number struct {
		*big.Rat
		real bool
	}
	quoted   string
	null     struct{}
	interval struct {
		amount int64
		unit   Unit
	}
)

func (n number) Type() column.Type {
	scale, exact := n.FloatPrec()
	switch {
	case n.real || !exact || scale > column.MaxWideDigits:
		return column.Type{Kind: column.Float}
	case scale == 0:
		return column.Type{Kind: column.Int, Wide: !n.Num().IsInt64()}
	}
	return column.Type{Kind: column.Decimal, Scale: scale, Wide: !scaled(n.Rat, scale).Num().IsInt64()}
}

func (quoted) Type() column.Type   { return column.Type{Kind: column.String} }
func (null) Type() column.Type     { return column.Type{} }
func (interval) Type() column.Type { return column.Type{} }

func scaled(r *big.Rat, scale int) *big.Rat {
	if scale == 0 {
		return r
	}
	return new(big.Rat).Mul(r, new(big.Rat).SetInt(column.BigPow10(scale)))
}

func constant(s Scalar) bool {
	switch s.(type) {
	case number, quoted, null, interval, *Literal:
		return true
	}
	return false
}

func describe(s Scalar) string {
	switch t := s.Type(); {
	case s == null{}:
		return "NULL"
	case t.List:
		return "a " + t.String()
	case t.Kind == 0:
		return "an interval"
	case t.Kind == column.String:
		return "text"
	case t.Kind.Number():
		return "a number"
	default:
		return "a " + t.String()
	}
}

// read gives a quoted literal the kind that it meets. Anything else stays as it is.
func (c *checker) read(n *Node, s Scalar, kind column.Kind) Scalar {
	text, ok := s.(quoted)
	if !ok || kind == 0 || kind == column.String {
		return s
	}
	trimmed := strings.TrimSpace(string(text))
	if r, ok := column.ParseNumber(trimmed); ok && kind.Number() {
		return number{Rat: r}
	}
	t := column.Type{Kind: kind}
	if kind.Time() {
		moment, ok := column.ParseMoment(trimmed)
		if t.Kind = column.Date; !ok {
			c.fail(n, "%s is not a date or a time; write it like '2027-01-02' or '2027-01-02 08:30:00'", show(n))
		} else if moment.HasTime {
			t.Kind = column.Timestamp
		}
	}
	value, ok := t.Parse(trimmed, c.clock)
	if !ok {
		c.fail(n, "%s is not %s", show(n), describe(&Literal{T: t}))
	}
	return &Literal{T: t, Value: value}
}

// locate finds a constant among the values of a type: the range of those equal to it. If there is none the range is
// empty, and still stands between the lesser values and the greater.
func (c *checker) locate(operand *Node, of Scalar, n *Node, s Scalar) Range {
	t := of.Type()
	switch s := c.read(n, s, t.Kind).(type) {
	case null:
		c.fail(n, "nothing equals NULL; write %s IS NULL or %[1]s IS NOT NULL", show(operand))
	case quoted:
		return Point(t, column.Value{Label: string(s)})
	case number:
		switch {
		case t.Kind == column.Float:
			return locateFloat(t, s.Rat)
		case t.Kind.Exact(), t.Kind == column.Bool && s.IsInt() && s.Sign() >= 0 && s.Num().BitLen() <= 1:
			return locateExact(t, s.Rat)
		}
	case *Literal:
		switch key := s.Value.Key; {
		case s.T.Kind == column.Date && t.Kind == column.Timestamp:
			return Range{keyBound(c.clock.Midnight(key)), keyBound(c.clock.Midnight(key + 1))}
		case s.T.Kind == column.Timestamp && t.Kind == column.Date:
			return Point(t, column.Value{Key: c.clock.Date(key)})
		case s.T.Kind == t.Kind:
			return Point(t, s.Value)
		}
	}
	c.mismatch(operand, of, n, s)
	return Range{}
}

func (c *checker) mismatch(left *Node, l Scalar, right *Node, r Scalar) {
	hint := ""
	switch kind := l.Type().Kind; {
	case kind == column.String && right.Op == OpNumber:
		hint = "; write " + QuoteString(right.Text)
	case kind.Time() && r.Type().Kind.Number() && constant(r):
		hint = "; write a date in quotes, like '2027-01-02'"
	}
	c.fail(right, "%s is %s but %s is %s%s", show(left), describe(l), show(right), describe(r), hint)
}

func keyBound(key int64) Bound { return Bound{Value: column.Value{Key: key}} }

func locateExact(t column.Type, r *big.Rat) Range {
	r = scaled(r, t.Scale)
	floor := r.Num()
	if !r.IsInt() {
		floor = new(big.Int).Div(r.Num(), r.Denom())
	}
	switch value, fits := t.FromUnscaled(floor); {
	case !fits && floor.Sign() < 0:
		return Range{lowest(t), lowest(t)}
	case !fits:
		return Range{Bound{Past: true}, Bound{Past: true}}
	case r.IsInt():
		return Point(t, value)
	default:
		return Range{after(t, value), after(t, value)}
	}
}

// nearest rounds a constant as the values of a float type were rounded, so that 0.1 finds 0.1.
func nearest(t column.Type, r *big.Rat) float64 {
	if t.Single {
		single, _ := r.Float32()
		return float64(single)
	}
	f, _ := r.Float64()
	return f
}

func locateFloat(t column.Type, r *big.Rat) Range {
	f := nearest(t, r)
	point := Point(t, column.Value{Key: column.FloatKey(f)})
	switch {
	case math.IsInf(f, 1):
		point.High = point.Low
	case math.IsInf(f, -1):
		point.Low = point.High
	}
	return point
}

// loosen turns a computed number back into a constant without a type.
func loosen(l *Literal) Scalar {
	switch {
	case l.Missing:
	case l.T.Kind.Exact():
		return number{Rat: l.T.Rat(l.Value)}
	case l.T.Kind == column.Float && !math.IsInf(column.KeyFloat(l.Value.Key), 0):
		return number{new(big.Rat).SetFloat64(column.KeyFloat(l.Value.Key)), true}
	}
	return l
}

// settle gives a constant its own type.
func (c *checker) settle(n *Node, s Scalar) Scalar { return c.cast(n, s, s.Type()) }

// cast changes a value to a type that column.Join gave for it.
func (c *checker) cast(n *Node, s Scalar, to column.Type) Scalar {
	switch s := s.(type) {
	case interval:
		c.fail(n, "an interval can only be added to a date or a time, or taken from one")
	case null:
		return &Literal{T: to, Missing: true}
	case quoted:
		return &Literal{T: to, Value: column.Value{Label: string(s)}}
	case number:
		if to.Kind == column.Float {
			return &Literal{T: to, Value: column.Value{Key: column.FloatKey(nearest(to, s.Rat))}}
		}
		value, fits := to.FromUnscaled(scaled(s.Rat, to.Scale).Num())
		if !fits {
			c.fail(n, "%s overflows", show(n))
		}
		return &Literal{T: to, Value: value}
	}
	from := s.Type()
	switch {
	case from.Kind == to.Kind && from.Scale == to.Scale && from.Wide == to.Wide:
		return s
	case to.Kind == column.Float:
		return c.apply(n, &Call{Fn: FnFloat, T: to, Args: []Scalar{s}, N: -from.Scale})
	default:
		return c.apply(n, &Call{Fn: FnCast, T: to, Args: []Scalar{s}})
	}
}
