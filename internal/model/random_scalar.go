package model

import (
	"cmp"
	"math/big"
)

func (k Kind) exact() bool  { return k == Int || k == Unsigned || k == Decimal }
func (k Kind) number() bool { return k.exact() || k == Float || k == Float32 }

// derive is a calculation on a tag. Each step reads a tag, since the product folds constants exactly, and the model
// does not.
func (a *asker) derive(tag *Tag) *Expr {
	switch {
	case tag.Kind.exact() && !tag.Extreme && a.IntN(4) == 0:
		return a.float(tag, a.IntN(2))
	case tag.Kind.exact():
		return a.exact(tag, 1+a.IntN(2))
	case tag.Kind.number():
		return a.float(tag, 1+a.IntN(2))
	case tag.Kind >= Date && a.IntN(5) > 0:
		return a.calendar(tag)
	}
	other := reference(a.find(func(other *Tag) bool { return other.Kind == tag.Kind }))
	if a.IntN(2) == 0 {
		return apply("if", a.test(), reference(tag), other)
	}
	return apply("coalesce", reference(tag), other, literal(fallback(other, tag)))
}

func (a *asker) constant() *Expr {
	r, _ := new(big.Rat).SetString(a.oneOf("0", "1", "2", "3", "7", "-1", "-4", "100", "0.5", "-2.25"))
	return literal(r)
}

func (a *asker) exact(tag *Tag, depth int) *Expr {
	if a.mayOverflow = a.mayOverflow || tag.Extreme; depth == 0 {
		return reference(tag)
	}
	e := a.exact(tag, depth-1)
	other := func() *Expr {
		return a.exact(a.find(func(t *Tag) bool { return t.Kind.exact() && (!t.Extreme || tag.Extreme) }), 0)
	}
	switch op := a.oneOf("+", "-", "*", "%", "+", "-", "negate", "abs", "floor", "round", "if", "coalesce"); op {
	case "negate", "abs", "floor":
		return apply(op, e)
	case "round":
		return OneOf(a.Generator, apply(op, e), apply(op, e, literal(Number(a.Int64N(6)-3))))
	case "if":
		return apply(op, a.test(), e, other())
	case "coalesce":
		return apply(op, e, OneOf(a.Generator, other(), a.constant()))
	default:
		a.mayOverflow = a.mayOverflow || op == "*" && depth > 1
		return OneOf(a.Generator, apply(op, e, other()), apply(op, e, a.constant()), apply(op, a.constant(), e))
	}
}

// float is a calculation with 64-bit floats. The exact numbers in it are small, and so become floats in only one way.
func (a *asker) float(tag *Tag, depth int) *Expr {
	other := a.constant()
	if t := a.find(func(t *Tag) bool { return t.Kind.number() && !t.Extreme }); t != nil && a.IntN(2) == 0 {
		other = reference(t)
	}
	switch {
	case depth == 0 && tag.Kind == Float:
		return reference(tag)
	case depth == 0:
		return apply("/", reference(tag), other)
	}
	e := a.float(tag, depth-1)
	switch op := a.oneOf("+", "-", "*", "/", "%", "negate", "abs", "floor", "round", "if", "coalesce"); op {
	case "negate", "abs", "floor", "round":
		return apply(op, e)
	case "if":
		return apply(op, a.test(), e, a.float(tag, 0))
	case "coalesce":
		return apply(op, e, a.float(tag, 0))
	default:
		return OneOf(a.Generator, apply(op, e, other), apply(op, other, e))
	}
}

func (a *asker) unit() string {
	return a.oneOf("second", "minute", "hour", "day", "week", "month", "quarter", "year")
}

func (a *asker) shifted(e *Expr) *Expr {
	amount := OneOf[int64](a.Generator, -30, -7, -1, -1, 1, 1, 13)
	return &Expr{Op: "shift", Text: a.unit(), Args: []*Expr{e, literal(Number(amount))}}
}

func (a *asker) calendar(tag *Tag) *Expr {
	e := reference(tag)
	if a.IntN(4) == 0 {
		e = a.shifted(e)
	}
	switch op := a.oneOf("year", "month", "day", "shift", "date_trunc", "date_diff", "date_diff"); op {
	case "shift":
		return a.shifted(e)
	case "date_trunc":
		return &Expr{Op: op, Text: a.unit(), Args: []*Expr{e}}
	case "date_diff":
		other := OneOf(a.Generator, apply("now"), reference(cmp.Or(a.find(func(t *Tag) bool { return t.Kind >= Date }), tag)))
		return &Expr{Op: op, Text: a.unit(), Args: OneOf(a.Generator, []*Expr{e, other}, []*Expr{other, e})}
	default:
		return apply(op, e)
	}
}
