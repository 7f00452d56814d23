package scan

import (
	"sort"

	"profiled/column"
	"profiled/internal/bits"
)

// lookup tests a column's keys through its bitmaps. Bins that pass as a whole give their rows outright; only the rows
// of bins that pass in part are read. When few rows are still in question, reading just those is cheaper still.
type lookup struct {
	guess
	column *column.Column
	keys   *keySet
	// withCuts is for blocks that have cumulative bitmaps, and plain for the others.
	withCuts, plain recipe
	partial         []binRun
	// label is the one bin that answers the test, or -1.
	label int
	// partialShare is the share of all rows that are in the partial bins, and perRow the values that a row has.
	partialShare, perRow float64
}

// binRun is the bins from `from` to before `to`.
type binRun struct{ from, to int }

// recipe builds the rows of the whole bins. A row of a scalar column is in one bin, so XOR can both add and take away.
type recipe struct {
	cuts    []int
	present bool
	runs    []binRun
	cost    float64
}

func newLookup(c *column.Column, keys *keySet, population int) node {
	l := &lookup{column: c, keys: keys}
	whole := l.classify()
	if len(whole)+len(l.partial) == 0 {
		return nobody
	}
	if l.label = -1; len(l.partial) == 0 && len(whole) == 1 && whole[0].to == whole[0].from+1 {
		l.label = whole[0].from
	}
	l.plain = l.direct(whole)
	if !c.Type.List {
		l.plain = cheaper(l.plain, l.bySegment(whole, nil))
	}
	if l.withCuts = l.plain; len(c.Cuts) > 0 {
		l.withCuts = cheaper(l.plain, l.bySegment(whole, c.Cuts))
	}
	rows := float64(max(population, 1))
	l.partialShare, l.perRow = float64(l.rowsIn(l.partial))/rows, float64(c.RowsIn(0, len(c.Bins)))/rows
	l.share = min(float64(l.rowsIn(whole))/rows+l.partialShare/2, 1)
	l.cost = min(l.indexCost(&l.withCuts, bits.BlockRows), l.readingCost(bits.BlockRows))
	return l
}

// classify returns the bins whose keys all pass, and notes those of which some do.
func (l *lookup) classify() (whole []binRun) {
	bins := l.column.Bins
	if l.keys.scattered {
		l.partial = []binRun{{0, len(bins)}}
	}
	for _, r := range l.keys.ranges {
		from := sort.Search(len(bins), func(i int) bool { return bins[i].High >= r.low })
		to := sort.Search(len(bins), func(i int) bool { return bins[i].Low > r.high })
		if from < to && bins[from].Low < r.low {
			l.partial = l.extend(l.partial, from, from+1)
			from++
		}
		if from < to && bins[to-1].High > r.high {
			l.partial = l.extend(l.partial, to-1, to)
			to--
		}
		whole = l.extend(whole, from, to)
	}
	return whole
}

// extend adds bins to the runs, unless they have no rows.
func (l *lookup) extend(runs []binRun, from, to int) []binRun {
	switch last := len(runs) - 1; {
	case l.column.RowsIn(from, to) == 0:
	case last >= 0 && l.column.RowsIn(runs[last].to, from) == 0:
		runs[last].to = to
	default:
		runs = append(runs, binRun{from, to})
	}
	return runs
}

func (l *lookup) rowsIn(runs []binRun) (rows int) {
	for _, run := range runs {
		rows += l.column.RowsIn(run.from, run.to)
	}
	return rows
}

func (l *lookup) direct(runs []binRun) recipe {
	r := recipe{runs: runs}
	for _, run := range runs {
		rows, bins := float64(l.column.RowsIn(run.from, run.to))/float64(l.column.Blocks()), float64(run.to-run.from)
		if rows/bins > column.MaxArray {
			r.cost += findCost + bins*bitmapCost
		} else {
			r.cost += findCost + rows*entryCost + min(bins, rows)*5
		}
	}
	return r
}

// bySegment takes each stretch between two cuts either bin by bin, or whole and less its other bins. The bitmaps
// between neighbours that are both taken whole cancel out, so a range costs two of them at most.
func (l *lookup) bySegment(whole []binRun, cuts []int) (r recipe) {
	from, previous := 0, false
	for segment := range len(cuts) + 1 {
		to := len(l.column.Bins)
		if segment < len(cuts) {
			to = cuts[segment]
		}
		var inside, outside []binRun
		at := from
		for _, run := range whole {
			if low, high := max(run.from, from), min(run.to, to); low < high {
				inside, outside, at = l.extend(inside, low, high), l.extend(outside, at, low), high
			}
		}
		adding, subtracting := l.direct(inside), l.direct(l.extend(outside, at, to))
		taken := subtracting.cost < adding.cost
		if taken != previous && segment > 0 {
			r.cuts, r.cost = append(r.cuts, segment-1), r.cost+bitmapCost
		}
		part := cheaper(adding, subtracting)
		r.runs, r.cost = append(r.runs, part.runs...), r.cost+part.cost
		from, previous = to, taken
	}
	if r.present = previous; r.present && l.column.BlockRows(0) < bits.BlockRows {
		r.cost += bitmapCost
	}
	return r
}

func cheaper(a, b recipe) recipe {
	if b.cost < a.cost {
		return b
	}
	return a
}

func (l *lookup) indexCost(r *recipe, care int) float64 {
	return r.cost + l.partialShare*(bits.BlockRows*entryCost+float64(care)*missCost)
}

func (l *lookup) readingCost(care int) float64 {
	values := float64(care) * max(l.perRow, 1)
	return listCost + min(values*missCost, values*readCost+20*bitmapCost)
}

func (l *lookup) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	c := l.column
	if c.BlockRows(w.Block) == 0 {
		return bits.Empty
	}
	if some, all := l.keys.covers(c.BlockRange(w.Block)); all {
		return c.Present(w.Block, out)
	} else if !some {
		return bits.Empty
	}
	r := &l.plain
	if c.HasCuts(w.Block) {
		r = &l.withCuts
	}
	sum := accumulator{bits.Empty, out, !c.Type.List}
	if l.readingCost(care.N) < l.indexCost(r, care.N) {
		owners, keys := w.gather(c, care.Block)
		l.addPassing(w, &sum, owners, keys)
		return sum.rows
	}
	if r.present {
		sum.addBlock(c.Present(w.Block, out))
	}
	for _, cut := range r.cuts {
		sum.addBlock(c.Below(w.Block, cut))
	}
	if len(r.runs)+len(l.partial) > 0 {
		bitmaps := c.Bitmaps(w.Block)
		for _, run := range r.runs {
			if len(r.runs) <= 8 {
				c.Prefetch(w.Block, run.from)
			}
			for container := range bitmaps.Between(run.from, run.to) {
				if container.Words != nil {
					sum.addBlock(container.Words)
				} else {
					sum.addRows(container.Rows)
				}
			}
		}
		l.refine(w, &sum, &bitmaps, care)
	}
	return sum.rows
}

// refine reads the rows of the partial bins that are in question.
func (l *lookup) refine(w *Worker, sum *accumulator, bitmaps *column.Bitmaps, care Rows) {
	sought := false
	for _, run := range l.partial {
		for i := bitmaps.Find(run.from); i < bitmaps.Len() && bitmaps.Bin(i) < run.to; i++ {
			container := bitmaps.At(i)
			if container.Words != nil {
				container.Rows = w.List(container.Words)
			}
			rows := siftBlock(&w.list, container.Rows, care.Block, false)
			if len(rows) == 0 {
				continue
			}
			if !sought {
				w.Reader.Seek(l.column, w.Block)
				sought = true
			}
			owners, keys := w.Reader.Gather(rows)
			l.addPassing(w, sum, owners, keys)
		}
	}
}

func (l *lookup) addPassing(w *Worker, sum *accumulator, owners []uint16, keys []int64) {
	if w.picked = l.keys.keep(w.picked, owners, keys); len(w.picked) > 0 {
		sum.addRows(w.picked)
	}
}
