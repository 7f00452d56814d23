package scan

import "profiled/internal/bits"

// Given is a test that the table answers itself, such as being in a stored audience. It has a Set or a Filter.
type Given struct {
	Set *Set
	// Filter returns those of some rows of a block that pass. It may change the list, and runs on all cores.
	Filter func(block int, rows []uint16) []uint16
	// Share is about how many pass the filter.
	Share float64
}

type given struct {
	guess
	Given
}

func newGiven(g Given, population int) node {
	if g.Set != nil {
		return &given{guess{bitmapCost, min(float64(g.Set.Count())/float64(max(population, 1)), 1)}, g}
	}
	return &given{guess{bits.BlockRows * missCost, g.Share}, g}
}

func (g *given) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	if g.Set != nil {
		return g.Set.Block(w.Block).Block
	}
	*out = bits.Block{}
	out.Add(g.Filter(w.Block, w.List(care.Block))...)
	return out
}
