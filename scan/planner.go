package scan

import (
	"context"

	"profiled/column"
	"profiled/expr"
)

// planner turns conditions into nodes. It runs under parallel.Guard, and reports a failure by panicking with it.
type planner struct {
	ctx context.Context
	Table
	population int
}

func (p *planner) plan(cond expr.Cond) node {
	switch cond := cond.(type) {
	case expr.Const:
		if cond {
			return everyone
		}
		return nobody
	case *expr.And:
		var terms []term
		for _, n := range p.planAll(cond.All) {
			terms = append(terms, term{n, false})
		}
		for _, n := range p.planAll(cond.Except) {
			terms = append(terms, term{n, true})
		}
		return newConjunction(terms...)
	case *expr.Or:
		return newUnion(false, p.planAll(cond.Terms)...)
	case *expr.Xor:
		return newUnion(true, p.planAll(cond.Terms)...)
	case *expr.In:
		return p.planIn(cond)
	case *expr.Like:
		if field, ok := cond.Operand.(*expr.Field); ok {
			return p.leaf(field, func(c *column.Column) (*keySet, bool) { return p.keysLike(c, cond.Pattern), true })
		}
		return p.compute(cond, cond.Operand)
	case *expr.Compare:
		if list, ok := cond.Left.(*expr.Field); ok && list.Type().List {
			return layered(p.field(list), func(c *column.Column) node {
				n := p.compute(cond, cond.Right)
				n.inputs.list = c
				return n
			})
		}
		return p.compute(cond, cond.Left, cond.Right)
	default:
		return p.given(cond)
	}
}

func (p *planner) given(cond expr.Cond) node {
	answer, err := p.Given(p.ctx, cond)
	if err != nil {
		panic(err)
	}
	return newGiven(answer, p.population)
}

func (p *planner) planAll(conds []expr.Cond) []node {
	nodes := make([]node, len(conds))
	for i, cond := range conds {
		nodes[i] = p.plan(cond)
	}
	return nodes
}

// planIn gets a test to the index whenever its operand depends on one field at a time.
func (p *planner) planIn(test *expr.In) node {
	of := func(operand expr.Scalar) node { return p.planIn(&expr.In{Operand: operand, Ranges: test.Ranges}) }
	switch operand := test.Operand.(type) {
	case *expr.Literal:
		return p.plan(expr.Const(!operand.Missing && test.Ranges.Contain(operand.Value)))
	case *expr.Field:
		if _, perUser := operand.Derived.(*expr.PerUser); perUser { // quicker than building a column to test
			return p.given(test)
		}
		return p.leaf(operand, func(c *column.Column) (*keySet, bool) { return keysIn(c, test.Ranges), true })
	case *expr.If:
		return newChoice(p.plan(operand.When), of(operand.Then), of(operand.Else))
	case *expr.Coalesce:
		if _, ok := operand.First.(*expr.Field); ok {
			return newChoice(p.plan(expr.Present(operand.First)), of(operand.First), of(operand.Second))
		}
	case *expr.Call:
		if f, ok := functionOfField(operand, p.Zone); ok {
			if n := p.leaf(f.field, func(c *column.Column) (*keySet, bool) { return f.keysGiving(c, test.Ranges, p.Zone) }); n != nil {
				return n
			}
		}
	}
	return p.compute(test, test.Operand)
}

// leaf tests a field for the keys that choose picks. It is nil if choose cannot.
func (p *planner) leaf(field *expr.Field, choose func(*column.Column) (*keySet, bool)) node {
	n := layered(p.field(field), func(c *column.Column) node {
		if keys, ok := choose(c); ok {
			return newLookup(c, keys, p.population)
		}
		return nil
	})
	if n == nil {
		return nil
	}
	return &named{n, expr.QuoteName(field.Of.Name)}
}

func (p *planner) field(field *expr.Field) Field {
	layers, err := p.Field(field)
	if err != nil {
		panic(err)
	}
	return layers
}
