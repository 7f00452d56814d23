package scan

import (
	"slices"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/radix"
)

// columnTally is a Tally of one layer.
type columnTally struct {
	Column *column.Column
	// Edges, if there are any, are the ascending first keys of buckets. The first is at or below every key.
	Edges []int64

	Rows int
	// Keys are the values found, in order. Counts has the rows of each, or of each bucket.
	Keys   []int64
	Counts []int
	Stats  Stats

	binner  *column.Binner
	workers []partialTally
	sums    []Stats // by block, so that floats add up in one order
}

func newColumnTally(c *column.Column, edges []column.Value) *columnTally {
	t := &columnTally{Column: c, workers: make([]partialTally, parallel.Workers())}
	if len(edges) == 0 {
		return t
	}
	t.Edges = make([]int64, 1+len(edges))
	for i, edge := range edges {
		if t.Edges[1+i] = edge.Key; c.Type.Labelled() {
			t.Edges[1+i] = int64(c.Labels.Search(edge.Label))
		}
	}
	low, high := c.Range()
	t.Edges[0] = min(low, t.Edges[1])
	t.binner, t.sums = column.NewBinner(t.Edges, max(high, t.Edges[len(edges)]), 1<<12), make([]Stats, c.Blocks())
	return t
}

type partialTally struct {
	rows int
	// counts are by bucket, by bin, or by key less the least key. Keys too far apart for that are collected.
	counts    []uint32
	collected []radix.Pair
}

// slots is the length of a worker's counts, or 0 if it must collect.
func (t *columnTally) slots() int {
	switch low, high := t.Column.Range(); {
	case t.Edges != nil:
		return len(t.Edges)
	case t.Column.Exact:
		return len(t.Column.Bins)
	case uint64(high-low) < uint64(max(t.Column.Rows, 1<<20)) || t.Column.Type.Labelled():
		return int(high-low) + 1
	default:
		return 0
	}
}

func (t *columnTally) block(w *Worker, rows Rows, flagged *bool) {
	c, part := t.Column, &t.workers[w.Number]
	if c.BlockRows(w.Block) == 0 {
		return
	}
	if part.counts == nil {
		part.counts = bits.Resize([]uint32{}, t.slots())
	}
	scratch := w.take()
	part.rows += bits.AndCount(rows.Block, c.Present(w.Block, scratch))
	w.give(scratch)
	if t.Edges == nil && c.Exact && rows.N > bits.BlockRows/16 {
		part.intersect(w, c, rows, flagged)
		return
	}
	owners, keys := w.gather(c, rows.Block)
	if c.Type.List {
		owners, keys = distinct(w, owners, keys)
	}
	switch low, _ := c.Range(); {
	case t.Edges != nil:
		t.sums[w.Block].addAll(c, keys)
		part.countCodes(w, t.binner, owners, keys, c.Type.List)
	case c.Exact:
		part.countCodes(w, c.Binner(), owners, keys, false)
	case len(part.counts) > 0:
		for _, key := range keys {
			part.counts[key-low]++
		}
	default:
		part.collected = bits.Reserve(part.collected, len(keys))
		for _, key := range keys {
			part.collected = append(part.collected, radix.Pair{Key: radix.Signed(key)})
		}
	}
}

// intersect counts through the bitmaps, which beats reading the values of a large crowd.
func (p *partialTally) intersect(w *Worker, c *column.Column, rows Rows, flagged *bool) {
	bitmaps := c.Bitmaps(w.Block)
	for i := range bitmaps.Len() {
		switch container, count := bitmaps.At(i), &p.counts[bitmaps.Bin(i)]; {
		case container.Words != nil:
			*count += uint32(bits.AndCount(container.Words, rows.Block))
		case rows.N == bits.BlockRows:
			*count += uint32(len(container.Rows))
		default:
			if !*flagged {
				w.flags.Set(rows.Block)
				*flagged = true
			}
			*count += uint32(w.flags.Count(container.Rows))
		}
	}
}

// countCodes counts keys by bin. With shared set, a row may have several keys in one.
func (p *partialTally) countCodes(w *Worker, binner *column.Binner, owners []uint16, keys []int64, shared bool) {
	w.codes = bits.Resize(w.codes, len(keys))
	binner.Codes(w.codes, keys)
	codes := w.codes
	if shared {
		_, codes = distinct(w, owners, codes)
	}
	for _, code := range codes {
		p.counts[code]++
	}
}

// distinct removes, in place, the values that a row has more than once.
func distinct[T int64 | uint16](w *Worker, owners []uint16, values []T) ([]uint16, []T) {
	w.picked = bits.Resize(w.picked, len(owners))
	n := 0
	for from, to := 0, 0; from < len(values); from = to {
		owner, start := owners[from], n
		for to++; to < len(values) && owners[to] == owner; {
			to++
		}
		long := to-from > 16
		if long {
			slices.Sort(values[from:to])
		}
		for _, v := range values[from:to] {
			if long {
				start = max(start, n-1)
			}
			if !slices.Contains(values[start:n], v) {
				w.picked[n], values[n] = owner, v
				n++
			}
		}
	}
	return w.picked[:n], values[:n]
}

func (t *columnTally) finish() {
	var total partialTally
	for _, part := range t.workers {
		total.rows += part.rows
		total.collected = append(total.collected, part.collected...)
		if total.counts == nil {
			total.counts = part.counts
			continue
		}
		for i, n := range part.counts {
			total.counts[i] += n
		}
	}
	if t.Rows = total.rows; t.Edges != nil {
		t.Counts = make([]int, len(t.Edges))
		for i, n := range total.counts {
			t.Counts[i] = int(n)
		}
		for i := range t.sums {
			t.Stats.Merge(&t.sums[i])
		}
	} else {
		t.list(&total)
	}
	t.workers, t.sums = nil, nil
}

func (t *columnTally) list(total *partialTally) {
	c := t.Column
	low, _ := c.Range()
	found := 0
	for _, n := range total.counts {
		found += int(min(n, 1))
	}
	t.Keys, t.Counts = make([]int64, 0, found), make([]int, 0, found)
	for i, n := range total.counts {
		switch {
		case n == 0:
		case c.Exact:
			t.Keys, t.Counts = append(t.Keys, c.Bins[i].Low), append(t.Counts, int(n))
		default:
			t.Keys, t.Counts = append(t.Keys, low+int64(i)), append(t.Counts, int(n))
		}
	}
	radix.Sort(total.collected, nil)
	for i, pair := range total.collected {
		if i == 0 || pair.Key != total.collected[i-1].Key {
			t.Keys, t.Counts = append(t.Keys, int64(radix.Signed(int64(pair.Key)))), append(t.Counts, 0)
		}
		t.Counts[len(t.Counts)-1]++
	}
	if c.Type.Kind.Number() || c.Type.Kind.Time() {
		for i, key := range t.Keys {
			t.Stats.add(c, key, t.Counts[i])
		}
	}
}
