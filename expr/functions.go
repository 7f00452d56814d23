package expr

import (
	"maps"
	"slices"
	"strings"

	"profiled/column"
)

// signatures has each function as its error message shows it. A ? marks an optional argument.
var signatures = map[string]string{
	"if":         "condition, then, else",
	"coalesce":   "value, fallback, ...",
	"abs":        "number",
	"floor":      "number",
	"round":      "number, decimals?",
	"audience":   "'name'",
	"split":      "'seed', from, to",
	"users_of":   "'view', 'metric', 'where'?",
	"now":        "",
	"today":      "",
	"year":       "time",
	"month":      "time",
	"day":        "time",
	"date_trunc": "'unit', time",
	"date_diff":  "'unit', from, to",
}

func (c *checker) call(n *Node) Scalar {
	if cond, ok := c.condCall(n); ok {
		return choose(boolType, cond, boolLiteral(1), boolLiteral(0))
	}
	if IsAggregate(n) {
		return c.perUser(n)
	}
	c.checkArity(n)
	switch n.Text {
	case "if":
		when := c.cond(n.Args[0])
		t, values := c.unify(n.Args[1:])
		return loosened(choose(t, when, values[0], values[1]))
	case "coalesce":
		t, values := c.unify(n.Args)
		result := values[len(values)-1]
		for _, value := range slices.Backward(values[:len(values)-1]) {
			if !constant(value) {
				result = &Coalesce{t, value, result}
			} else if !missing(value) {
				result = value
			}
		}
		return loosened(result)
	case "abs", "floor", "round":
		return c.numberCall(n)
	case "now":
		return &Literal{T: column.Type{Kind: column.Timestamp}, Value: column.Value{Key: c.Now.UnixMicro()}}
	case "today":
		return &Literal{T: column.Type{Kind: column.Date}, Value: column.Value{Key: c.clock.Date(c.Now.UnixMicro())}}
	default:
		return c.timeCall(n)
	}
}

func loosened(s Scalar) Scalar {
	if literal, ok := s.(*Literal); ok {
		return loosen(literal)
	}
	return s
}

func (c *checker) checkArity(n *Node) {
	signature, ok := signatures[n.Text]
	if !ok {
		c.fail(n, "unknown function %s%s", QuoteName(n.Text), Suggest(n.Text, maps.Keys(signatures)))
	}
	most := len(strings.Fields(signature))
	least := most - strings.Count(signature, "?")
	if strings.HasSuffix(signature, "...") {
		least, most = 1, len(n.Args)
	}
	if len(n.Args) < least || len(n.Args) > most {
		c.fail(n, "wrong number of arguments; write %s(%s)", n.Text, signature)
	}
}

// unify gives the alternatives of if or coalesce one type.
func (c *checker) unify(nodes []*Node) (column.Type, []Scalar) {
	values, lead := make([]Scalar, len(nodes)), 0
	for i, n := range nodes {
		if values[i] = c.single(n); leftness(values[i]) > leftness(values[lead]) {
			lead = i
		}
	}
	t := values[lead].Type()
	if values[lead] == (null{}) {
		c.fail(nodes[lead], "every alternative is NULL")
	}
	for i, n := range nodes {
		if values[i] = c.read(n, values[i], t.Kind); values[i].Type().Kind != 0 {
			var ok bool
			if t, ok = column.Join(t, values[i].Type()); !ok {
				c.mismatch(nodes[lead], values[lead], n, values[i])
			}
		}
	}
	// Beside a 32-bit float, constants are rounded as it is, so that both are still found by their literals.
	t.Single = values[lead].Type().Single &&
		!slices.ContainsFunc(values, func(s Scalar) bool { return !constant(s) && !s.Type().Single })
	for i, n := range nodes {
		values[i] = c.cast(n, values[i], t)
	}
	return t, values
}

func (c *checker) numberCall(n *Node) Scalar {
	value := c.settle(n.Args[0], c.numeric(n.Args[0], c.single(n.Args[0])))
	call := &Call{Fn: Fn(n.Text), T: value.Type(), Args: []Scalar{value}}
	if len(n.Args) == 2 {
		decimals, ok := c.scalar(n.Args[1]).(number)
		if !ok || !decimals.IsInt() || decimals.Num().CmpAbs(maxDecimals) > 0 {
			c.fail(n.Args[1], "decimals must be a whole number from -%d to %[1]d", column.MaxDigits)
		}
		call.N = int(decimals.Num().Int64())
	}
	if call.Fn != FnAbs {
		call.T.Single, call.T.Scale = false, min(call.T.Scale, max(call.N, 0))
	}
	return c.apply(n, call)
}

func (c *checker) timeCall(n *Node) Scalar {
	call, args := &Call{Fn: FnPart, T: intType}, n.Args
	if n.Text == "date_trunc" || n.Text == "date_diff" {
		if args[0].Op != OpString && args[0].Op != OpName {
			c.fail(args[0], "the unit comes first, like %s('day', ...)", n.Text)
		}
		call.Fn, call.Unit, args = Fn(n.Text), c.unit(args[0], args[0].Text), args[1:]
	} else {
		call.Unit = c.unit(n, n.Text)
	}
	for _, arg := range args {
		value := c.temporal(arg, c.single(arg))
		// Whole days and more are a matter of dates, and anything finer of timestamps.
		t := column.Type{Kind: column.Date}
		if call.Unit < Day {
			t.Kind = column.Timestamp
		}
		if call.Args = append(call.Args, c.cast(arg, value, t)); call.Fn == FnTrunc {
			call.T = t
		}
	}
	return c.apply(n, call)
}

func (c *checker) unit(n *Node, name string) Unit {
	unit, ok := ParseUnit(name)
	if !ok {
		c.fail(n, "%s is not a unit; the units are %s", QuoteString(name), strings.Join(unitNames[1:], ", "))
	}
	return unit
}
