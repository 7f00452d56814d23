package expr

import (
	"slices"

	"profiled/column"
)

// test checks a comparison. A negated one needs all its values and no match, which is also right for lists.
func (c *checker) test(n *Node) Cond {
	left, right, op := n.Args[0], n.Args[1:], n.Op
	operand := c.scalar(left)
	if mirrored, ok := mirror[op]; ok {
		other := c.scalar(right[0])
		if leftness(other) > leftness(operand) {
			return c.relate(mirrored, right[0], other, left, operand)
		}
		return c.relate(op, left, operand, right[0], other)
	}
	if _, ok := operand.(quoted); ok && op != OpLike && len(right) > 0 {
		operand = c.read(left, operand, c.scalar(right[0]).Type().Kind)
	}
	operand = c.settle(left, operand)

	var match Cond
	switch op {
	case OpIsNull:
		if n.Negated {
			return Present(operand)
		}
		return Not(Present(operand))
	case OpLike:
		match = c.like(left, operand, right[0])
	case OpBetween:
		match = c.between(left, operand, right[0], right[1])
	case OpHasAll:
		terms := []Cond{Present(operand)}
		for i := range right {
			terms = append(terms, c.oneOf(left, operand, right[i:i+1]))
		}
		return AllOf(terms...)
	default:
		match = c.oneOf(left, operand, right)
	}
	if !n.Negated {
		return match
	}
	terms := []Cond{without(operand, match)}
	for _, arg := range right {
		if arg.Op != OpNumber && arg.Op != OpString {
			terms = append(terms, Present(c.settle(arg, c.scalar(arg))))
		}
	}
	return AllOf(terms...)
}

var mirror = map[Op]Op{
	OpEqual: OpEqual, OpUnequal: OpUnequal, OpLess: OpGreater, OpGreater: OpLess, OpAtMost: OpAtLeast, OpAtLeast: OpAtMost,
}

// leftness ranks the sides of a comparison: the left one gives its type to the other.
func leftness(s Scalar) int {
	switch s.(type) {
	case null:
		return 0
	case quoted:
		return 1
	case number, interval, *Literal:
		return 2
	}
	if s.Type().List {
		return 4
	}
	return 3
}

// without holds where there is a value and match does not hold.
func without(operand Scalar, match Cond) Cond {
	if test, ok := match.(*In); ok && test.Operand == operand && !operand.Type().List {
		return in(operand, test.Ranges.Complement(operand.Type()))
	}
	return AllOf(Present(operand), Not(match))
}

func missing(s Scalar) bool {
	literal, ok := s.(*Literal)
	return ok && literal.Missing
}

func (c *checker) relate(op Op, left *Node, l Scalar, right *Node, r Scalar) Cond {
	if l = c.settle(left, l); !constant(r) {
		return c.compare(op, left, l, right, r)
	}
	if missing(r) || missing(l) {
		return Const(false)
	}
	equal := c.locate(left, l, right, r)
	below, above := Range{lowest(l.Type()), equal.Low}, Range{equal.High, Bound{Past: true}}
	var wanted Range
	switch op {
	case OpLess:
		wanted = below
	case OpAtMost:
		wanted = Range{below.Low, equal.High}
	case OpGreater:
		wanted = above
	case OpAtLeast:
		wanted = Range{equal.Low, above.High}
	default:
		c.mention(l, equal, right)
		wanted = equal
	}
	match := in(l, Ranges{wanted}.normal())
	if op == OpUnequal {
		return without(l, match)
	}
	return match
}

func (c *checker) mention(operand Scalar, equal Range, n *Node) {
	if field, ok := operand.(*Field); ok && field.Derived == nil && len(c.within) == 0 {
		c.result.Mentions = append(c.result.Mentions, Mention{field.Of, equal, n})
	}
}

// compare relates a value to one that varies.
func (c *checker) compare(op Op, left *Node, l Scalar, right *Node, r Scalar) Cond {
	lt, rt := l.Type(), r.Type()
	if rt.List {
		c.fail(right, "%s is a list, which can only be compared with single values", show(right))
	}
	if _, ok := column.Join(lt, rt); !ok || lt.List && lt.Kind.Time() && lt.Kind != rt.Kind {
		c.mismatch(left, l, right, r)
	}
	if lt.Kind.Time() && lt.Kind != rt.Kind {
		day := column.Type{Kind: column.Date}
		l, r = c.cast(left, l, day), c.cast(right, r, day)
	}
	if lt.List && op == OpUnequal {
		return AllOf(Present(r), without(l, &Compare{OpEqual, l, r}))
	}
	return &Compare{op, l, r}
}

func (c *checker) oneOf(left *Node, operand Scalar, items []*Node) Cond {
	ranges, t := make(Ranges, 0, len(items)), operand.Type()
	var others []Cond
	c.result.Mentions = slices.Grow(c.result.Mentions, len(items))
	for _, item := range items {
		if n, plain := column.IntID(item.Text); plain && item.Op == OpNumber && t.Kind == column.Int && !t.Wide && !missing(operand) {
			ranges = append(ranges, Point(t, column.Value{Key: n})) // as locate would, without its big numbers
			c.mention(operand, ranges[len(ranges)-1], item)
		} else if value := c.scalar(item); !constant(value) {
			others = append(others, c.compare(OpEqual, left, operand, item, value))
		} else if !missing(value) && !missing(operand) {
			ranges = append(ranges, c.locate(left, operand, item, value))
			c.mention(operand, ranges[len(ranges)-1], item)
		}
	}
	return AnyOf(append(others, in(operand, ranges.normal()))...)
}

func (c *checker) between(left *Node, operand Scalar, from, to *Node) Cond {
	low, high := c.scalar(from), c.scalar(to)
	switch {
	case missing(low) || missing(high) || missing(operand):
		return Const(false)
	case constant(low) && constant(high):
		return in(operand, Ranges{{c.locate(left, operand, from, low).Low, c.locate(left, operand, to, high).High}}.normal())
	case operand.Type().List:
		c.fail(from, "the bounds of a list's BETWEEN must be constants")
	}
	return AllOf(c.relate(OpAtLeast, left, operand, from, low), c.relate(OpAtMost, left, operand, to, high))
}

func (c *checker) like(left *Node, operand Scalar, right *Node) Cond {
	if operand.Type().Kind != column.String {
		c.fail(left, "LIKE works on text, but %s is %s", show(left), describe(operand))
	}
	if right.Op != OpString {
		c.fail(right, "LIKE needs a pattern in quotes, like 'abc%%'")
	}
	pattern := parsePattern(right.Text)
	if ranges, ok := pattern.ranges(); ok {
		return in(operand, ranges)
	}
	if literal, ok := operand.(*Literal); ok {
		return Const(!literal.Missing && pattern.Match(literal.Value.Label))
	}
	return &Like{operand, pattern}
}
