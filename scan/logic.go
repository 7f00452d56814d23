package scan

import (
	"cmp"
	"slices"

	"profiled/internal/bits"
)

// node is a step of a plan.
type node interface {
	// eval returns the rows of the worker's block that match. Only its answer for the rows in care counts, so it may
	// skip the others. The result is out, which is not care, or a block that must not be changed.
	eval(w *Worker, care Rows, out *bits.Block) *bits.Block
	estimate() guess
}

// guess is what the planner expects of a node: nanoseconds for a block, and the share of rows that match.
type guess struct{ cost, share float64 }

func (g guess) estimate() guess { return g }

// What the planner takes things to cost, in nanoseconds.
const (
	bitmapCost = 500 // reading a bitmap container from memory
	entryCost  = 0.7 // applying one row of an array container
	findCost   = 100 // finding a container
	listCost   = 700 // listing a block's rows
	// A value costs a cache miss when few are read, and less when many are.
	missCost, readCost = 10, 2.5
)

// narrow returns the rows of care that are in found, in out if it must.
func narrow(out *bits.Block, care Rows, found *bits.Block) Rows {
	switch found {
	case bits.Empty:
		return noRows
	case bits.Full:
		return care
	}
	return Rows{out, bits.And(out, care.Block, found)}
}

// exclude returns the rows of care that are not in found, in out if it must.
func exclude(out *bits.Block, care Rows, found *bits.Block) Rows {
	switch found {
	case bits.Empty:
		return care
	case bits.Full:
		return noRows
	}
	return Rows{out, bits.AndNot(out, care.Block, found)}
}

// constant matches all rows or none.
type constant struct {
	guess
	rows *bits.Block
}

var (
	everyone = &constant{guess{0, 1}, bits.Full}
	nobody   = &constant{guess{0, 0}, bits.Empty}
)

func (c *constant) eval(*Worker, Rows, *bits.Block) *bits.Block { return c.rows }

// conjunction narrows the rows by each term in turn, and stops when none are left.
type conjunction struct {
	guess
	terms []term
}

type term struct {
	node
	negated bool
}

// kept is the share of rows that pass the term.
func (t term) kept() float64 {
	if t.negated {
		return 1 - t.estimate().share
	}
	return t.estimate().share
}

func newConjunction(terms ...term) *conjunction {
	// Whatever removes the most rows for its cost goes first.
	price := func(t term) float64 { return t.estimate().cost / (1.001 - t.kept()) }
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(price(a), price(b)) })
	c := &conjunction{guess{share: 1}, terms}
	for _, t := range terms {
		c.cost, c.share = c.cost+t.estimate().cost, c.share*t.kept()
	}
	return c
}

func (c *conjunction) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	if rows := c.narrow(w, care, out); rows.Block != care.Block {
		return rows.Block
	}
	return bits.Full
}

// narrow returns the rows of care that match, in out if it must.
func (c *conjunction) narrow(w *Worker, care Rows, out *bits.Block) Rows {
	scratch := w.take()
	defer w.give(scratch)
	care, terms := sieve(w, c.terms, care, out, scratch)
	for ; len(terms) > 0 && care.N > 0; terms = terms[1:] {
		if terms[0].negated {
			care = exclude(out, care, terms[0].eval(w, care, scratch))
		} else if set, ok := terms[0].node.(*given); ok && set.Set != nil && care.Block == bits.Full {
			care = set.Set.Block(w.Block)
		} else {
			care = narrow(out, care, terms[0].eval(w, care, scratch))
		}
	}
	if care.N == 0 {
		return noRows
	}
	return care
}

// matching returns the rows of care that a node matches, in out if it must.
func matching(n node, w *Worker, care Rows, out *bits.Block) Rows {
	if c, ok := n.(*conjunction); ok { // which has counted them
		return c.narrow(w, care, out)
	}
	return narrow(out, care, n.eval(w, care, out))
}

// union is OR, or with odd set XOR.
type union struct {
	guess
	terms []node
	odd   bool
}

func newUnion(odd bool, terms ...node) *union {
	slices.SortStableFunc(terms, func(a, b node) int { return cmp.Compare(a.estimate().cost, b.estimate().cost) })
	u := &union{terms: terms, odd: odd}
	for _, t := range terms {
		u.cost, u.share = u.cost+t.estimate().cost, u.share+(1-u.share)*t.estimate().share
	}
	return u
}

func (u *union) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	scratch, undecided := w.take(), w.take()
	defer w.give(scratch)
	defer w.give(undecided)
	sum := accumulator{bits.Empty, out, u.odd}
	for i, t := range u.terms {
		if !u.odd && i > 0 && t.estimate().cost > 20*bitmapCost {
			if care = exclude(undecided, care, sum.rows); care.N == 0 {
				break
			}
		}
		if sum.rows == bits.Empty {
			sum.rows = t.eval(w, care, out)
		} else if found := t.eval(w, care, scratch); found != bits.Empty {
			sum.addBlock(found)
		}
	}
	return sum.rows
}

// accumulator unites sets of rows, or flips them. It copies nothing to out while one of them is the answer.
type accumulator struct {
	rows, out *bits.Block
	flip      bool
}

func (a *accumulator) addBlock(block *bits.Block) {
	switch {
	case a.rows == bits.Empty:
		a.rows = block
		return
	case a.flip:
		bits.Xor(a.out, a.rows, block)
	default:
		bits.Or(a.out, a.rows, block)
	}
	a.rows = a.out
}

func (a *accumulator) addRows(rows []uint16) {
	if a.own(); a.flip {
		a.out.Flip(rows...)
	} else {
		a.out.Add(rows...)
	}
}

// own moves the rows to out.
func (a *accumulator) own() {
	if a.rows == bits.Empty {
		*a.out = bits.Block{}
	} else if a.rows != a.out {
		*a.out = *a.rows
	}
	a.rows = a.out
}

// choice is then where when holds, and otherwise elsewhere.
type choice struct {
	guess
	when, then, otherwise node
}

func newChoice(when, then, otherwise node) *choice {
	w, t, o := when.estimate(), then.estimate(), otherwise.estimate()
	return &choice{guess{w.cost + t.cost + o.cost, w.share*t.share + (1-w.share)*o.share}, when, then, otherwise}
}

func (c *choice) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	whenSpace, side, scratch := w.take(), w.take(), w.take()
	defer w.give(whenSpace)
	defer w.give(side)
	defer w.give(scratch)
	when := c.when.eval(w, care, whenSpace)
	*out = bits.Block{}
	if rows := narrow(side, care, when); rows.N > 0 {
		bits.And(out, rows.Block, c.then.eval(w, rows, scratch))
	}
	if rows := exclude(side, care, when); rows.N > 0 {
		bits.Or(out, out, narrow(scratch, rows, c.otherwise.eval(w, rows, scratch)).Block)
	}
	return out
}
