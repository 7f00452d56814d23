// Package aggregate groups rows and reduces their values. Every aggregate is a few slots, and a slot's state is an
// ordinary column that reduces as its input did. So raw events, a view's cells and partial results all merge alike.
package aggregate

import (
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/radix"
)

// Groups numbers rows by their keys. The numbers follow the keys' order, the first key first and missing values last.
type Groups struct {
	// Of has each row's group.
	Of []uint32
	// N is above every group's number. After Finish all those numbers are in use.
	N int

	codes []uint32
}

// directLimit is the most numbers that get a table to find those in use.
const directLimit = 1 << 22

// Reset puts n rows in one group.
func (g *Groups) Reset(n int) {
	g.Of, g.N = bits.Resize(g.Of, n), 1
	clear(g.Of)
}

// Refine divides the groups by one more key, which is not a list.
func (g *Groups) Refine(key *column.Cells, descending bool) {
	if len(key.Keys) == 0 {
		return
	}
	distinct, size := g.encode(key), 0
	if size = distinct; len(key.Keys) < len(g.Of) {
		size++
	}
	codes := g.codes
	if descending {
		for i, code := range codes {
			codes[i] = uint32(distinct-1) - code
		}
	}
	if len(key.Keys) < len(g.Of) {
		codes = make([]uint32, len(g.Of))
		for i := range codes {
			codes[i] = uint32(distinct)
		}
		for i, code := range g.codes {
			codes[key.Row(i)] = code
		}
	}
	limit := min(max(4*len(g.Of), 1<<12), directLimit)
	if g.N*size > limit {
		g.compact()
	}
	if g.N*size <= limit {
		for i, code := range codes[:len(g.Of)] {
			g.Of[i] = g.Of[i]*uint32(size) + code
		}
		g.N *= size
		return
	}
	g.N = rank(g.Of, func(i int) uint64 { return uint64(g.Of[i])*uint64(size) + uint64(codes[i]) })
}

// encode gives each value a small code in the values' order, and returns a number above them all.
func (g *Groups) encode(key *column.Cells) int {
	keys := key.Ranked()
	g.codes = bits.Resize(g.codes, len(keys))
	frame := bits.FrameOf(keys)
	if steps := uint64(frame.Max-frame.Min) / frame.Step; steps < uint64(min(max(4*len(keys), 1<<12), directLimit)) {
		frame.Steps(g.codes, keys)
		return int(steps) + 1
	}
	return rank(g.codes, func(i int) uint64 { return radix.Signed(keys[i]) })
}

// rank numbers distinct keys in their order, and counts them.
func rank(dst []uint32, key func(i int) uint64) (n int) {
	pairs := make([]radix.Pair, len(dst))
	for i := range pairs {
		pairs[i] = radix.Pair{Key: key(i), Item: uint32(i)}
	}
	radix.Sort(pairs, nil)
	for i, pair := range pairs {
		n += int(bits.Bit(i == 0 || pair.Key != pairs[i-1].Key))
		dst[pair.Item] = uint32(n - 1)
	}
	return n
}

// compact leaves out the numbers that are not in use, and returns a row of each group.
func (g *Groups) compact() (rows []uint32) {
	table := make([]uint32, g.N)
	for i, group := range g.Of {
		table[group] = uint32(i) + 1
	}
	for number, row := range table {
		if table[number] = uint32(len(rows)); row > 0 {
			rows = append(rows, row-1)
		}
	}
	if len(rows) < g.N {
		for i, group := range g.Of {
			g.Of[i] = table[group]
		}
	}
	g.N = len(rows)
	return rows
}

// Finish returns a row of each group, in the groups' order.
func (g *Groups) Finish() []uint32 { return g.compact() }
