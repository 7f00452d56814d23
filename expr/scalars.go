package expr

import (
	"math/big"
	"strconv"

	"profiled/column"
)

// MaxCalls limits an expression's arithmetic, each step of which needs vectors of its own on every core.
const MaxCalls = 2000

var (
	boolType  = column.Type{Kind: column.Bool}
	intType   = column.Type{Kind: column.Int}
	floatType = column.Type{Kind: column.Float}
)

func boolLiteral(key int64) *Literal { return &Literal{T: boolType, Value: column.Value{Key: key}} }

func (c *checker) scalar(n *Node) Scalar {
	if c.Resolve != nil {
		resolved, err := c.Resolve(c.text, n)
		if c.pass(n, err); resolved != nil {
			if field, ok := resolved.(*Field); ok {
				c.result.Fields = append(c.result.Fields, field.Of)
			}
			return resolved
		}
	}
	switch n.Op {
	case OpWhere:
		c.fail(n, "only did and aggregates such as sum take a WHERE")
	case OpColumn:
		c.fail(n, "lookup(table, key).column is for views and logs; put a name with other characters in backticks")
	case OpName:
		return c.field(n)
	case OpString:
		return quoted(n.Text)
	case OpNull:
		return null{}
	case OpNumber:
		r, ok := column.ParseNumber(n.Text)
		if !ok {
			c.fail(n, "%s is too long or too large", show(n))
		}
		return number{Rat: r}
	case OpInterval:
		amount, err := strconv.ParseInt(n.Args[0].Text, 10, 32)
		if err != nil {
			c.fail(n.Args[0], "an interval needs a whole number, like INTERVAL 30 DAY")
		}
		return interval{amount, c.unit(n, n.Text)}
	}
	if c.calls++; c.calls > MaxCalls {
		c.fail(n, "the expression has more than %d steps of arithmetic", MaxCalls)
	}
	switch {
	case n.Op == OpCall:
		return c.call(n)
	case n.Op == OpMinus:
		return c.arithmetic(n, OpSub, n, number{Rat: new(big.Rat)}, n.Args[0], c.single(n.Args[0]))
	case n.Op.level() == levelSum || n.Op.level() == levelProduct:
		return c.arithmetic(n, n.Op, n.Args[0], c.single(n.Args[0]), n.Args[1], c.single(n.Args[1]))
	}
	return choose(boolType, c.cond(n), boolLiteral(1), boolLiteral(0))
}

func choose(t column.Type, when Cond, then, otherwise Scalar) Scalar {
	switch when {
	case Const(true):
		return then
	case Const(false):
		return otherwise
	}
	return &If{t, when, then, otherwise}
}

// single checks an operand that cannot be a list.
func (c *checker) single(n *Node) Scalar {
	s := c.scalar(n)
	if s.Type().List {
		c.fail(n, "%s is a list, which can only be compared", show(n))
	}
	return s
}

// numeric makes sure that an operand is a number.
func (c *checker) numeric(n *Node, s Scalar) Scalar {
	if s = c.read(n, s, column.Decimal); !s.Type().Kind.Number() {
		c.fail(n, "%s is %s, not a number", show(n), describe(s))
	}
	return s
}

// temporal makes sure that an operand is a date or a timestamp.
func (c *checker) temporal(n *Node, s Scalar) Scalar {
	if s = c.read(n, s, column.Date); !s.Type().Kind.Time() {
		c.fail(n, "%s is %s, not a date or a time", show(n), describe(s))
	}
	return s
}

func (c *checker) arithmetic(n *Node, op Op, left *Node, l Scalar, right *Node, r Scalar) Scalar {
	if op == OpAdd || op == OpSub {
		if _, ok := l.(interval); op == OpAdd && (ok || r.Type().Kind.Time()) {
			left, l, right, r = right, r, left, l
		}
		if _, ok := r.(interval); ok || l.Type().Kind.Time() || r.Type().Kind.Time() {
			return c.timeArithmetic(n, op, c.temporal(left, l), right, r)
		}
	}
	l, r = c.numeric(left, l), c.numeric(right, r)
	if a, ok := l.(number); ok {
		if b, ok := r.(number); ok {
			return c.fold(n, op, a, b)
		}
	}
	lt, rt := l.Type(), r.Type()
	t, _ := column.Join(lt, rt)
	t.Single = false
	switch {
	case op == OpDiv && t.Kind.Exact():
		// Dividing the digits, with their points aligned, rounds only once: 0.3 / 3 is 0.1.
		l = c.apply(n, &Call{Fn: FnFloat, T: floatType, Args: []Scalar{c.settle(left, l)}, N: t.Scale - lt.Scale})
		r = c.apply(n, &Call{Fn: FnFloat, T: floatType, Args: []Scalar{c.settle(right, r)}, N: t.Scale - rt.Scale})
		t, lt, rt = floatType, floatType, floatType
	case op == OpMul && t.Kind.Exact():
		t.Scale, lt.Wide, rt.Wide = lt.Scale+rt.Scale, t.Wide, t.Wide
		if t.Scale > column.MaxWideDigits {
			c.fail(n, "%s has more than %d decimals", show(n), column.MaxWideDigits)
		}
	default:
		lt, rt = t, t
	}
	return c.apply(n, &Call{Fn: Fn(op), T: t, Args: []Scalar{c.cast(left, l, lt), c.cast(right, r, rt)}})
}

func (c *checker) fold(n *Node, op Op, a, b number) Scalar {
	result := number{new(big.Rat), a.real || b.real || op == OpDiv}
	switch {
	case op == OpAdd:
		result.Add(a.Rat, b.Rat)
	case op == OpSub:
		result.Sub(a.Rat, b.Rat)
	case op == OpMul:
		result.Mul(a.Rat, b.Rat)
	case b.Sign() == 0:
		return &Literal{T: floatType, Missing: true}
	case op == OpDiv:
		result.Quo(a.Rat, b.Rat)
	default:
		result.Quo(a.Rat, b.Rat)
		result.SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
		result.Sub(a.Rat, result.Mul(result.Rat, b.Rat))
	}
	if result.Num().BitLen()+result.Denom().BitLen() > 10_000 {
		c.fail(n, "%s overflows", show(n))
	}
	return result
}

// timeArithmetic moves a time by an interval or a date by a number of days, or counts the days between two dates.
func (c *checker) timeArithmetic(n *Node, op Op, l Scalar, right *Node, r Scalar) Scalar {
	t, unit := l.Type(), Day
	if step, ok := r.(interval); ok {
		r, unit = number{Rat: big.NewRat(step.amount, 1)}, step.unit
		if unit < Day {
			t.Kind = column.Timestamp
		}
	} else if r = c.read(right, r, column.Date); t.Kind == column.Date && r.Type().Kind == column.Date && op == OpSub {
		return c.apply(n, &Call{Fn: FnDiff, T: intType, Args: []Scalar{r, l}, Unit: Day})
	} else if t.Kind != column.Date || r.Type() != intType {
		c.fail(right, "cannot compute %s; use an interval, like INTERVAL 7 DAY, or date_diff", show(n))
	}
	sign := 1
	if op == OpSub {
		sign = -1
	}
	return c.apply(n, &Call{Fn: FnShift, T: t, Args: []Scalar{c.cast(n, l, t), c.settle(right, r)}, Unit: unit, N: sign})
}

// apply finishes a call, and computes it at once if its arguments are constants.
func (c *checker) apply(n *Node, call *Call) Scalar {
	call.Node = n
	var values [2]column.Value
	for i, arg := range call.Args {
		literal, ok := arg.(*Literal)
		if !ok {
			return call
		}
		if literal.Missing {
			return &Literal{T: call.T, Missing: true}
		}
		values[i] = literal.Value
	}
	value, outcome := call.Kernel(c.Zone)(values[0], values[1])
	if outcome == Overflow {
		c.fail(n, "%s overflows", show(n))
	}
	result := &Literal{T: call.T, Value: value, Missing: outcome == Missing}
	if call.Fn == FnCast || call.Fn == FnFloat {
		return result
	}
	return loosen(result)
}
