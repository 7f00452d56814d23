package scan

import (
	"profiled/column"
	"profiled/internal/bits"
)

// A conjunction that starts with a rare label begins as a sieve: it keeps that label's short list of rows, and strikes
// out rows label by label. It touches a fraction of the memory that whole blocks would.

// label returns the one container that answers a node, if it is a test for a single label.
func label(n node, w *Worker) (rows column.Container, ok bool) {
	if leaf, ok := n.(*named); ok {
		n = leaf.node
	}
	l, ok := n.(*lookup)
	if !ok || l.label < 0 {
		return rows, false
	}
	l.column.Prefetch(w.Block, l.label)
	bitmaps := l.column.Bitmaps(w.Block)
	if i := bitmaps.Find(l.label); i < bitmaps.Len() && bitmaps.Bin(i) == l.label {
		rows = bitmaps.At(i)
	}
	return rows, true
}

// sieve applies as many of the terms as it can, and returns the rows that are left and the other terms.
func sieve(w *Worker, terms []term, care Rows, out, scratch *bits.Block) (Rows, []term) {
	if len(terms) < 2 || terms[0].negated || terms[0].kept() > 1.0/32 || care.N < bits.BlockRows/16 {
		return care, terms
	}
	first, ok := label(terms[0].node, w)
	if !ok || first.Words != nil {
		return care, terms
	}
	rows := first.Rows
	for terms = terms[1:]; len(terms) > 0 && len(rows) > 0; terms = terms[1:] {
		next, ok := label(terms[0].node, w)
		if !ok {
			break
		}
		if next.Words == nil && len(rows)*16 > len(next.Rows) {
			*scratch = bits.Block{}
			scratch.Add(next.Rows...)
			next.Words = scratch
		}
		if next.Words != nil {
			rows = siftBlock(&w.list, rows, next.Words, terms[0].negated)
		} else {
			rows = siftList(&w.list, rows, next.Rows, terms[0].negated)
		}
	}
	if care.Block != bits.Full {
		rows = siftBlock(&w.list, rows, care.Block, false)
	}
	if len(rows) == 0 {
		return noRows, nil
	}
	*out = bits.Block{}
	out.Add(rows...)
	return Rows{out, len(rows)}, terms
}

// siftBlock keeps, in dst, the rows that are in a set, or with negated those that are not. The rows may be in dst.
func siftBlock(dst *bits.RowList, rows []uint16, set *bits.Block, negated bool) []uint16 {
	n := 0
	for _, row := range rows {
		dst[n] = row
		n += int(bits.Bit(set.Has(row) != negated))
	}
	return dst[:n]
}

// siftList is siftBlock for a set that is an ascending list, and far longer than the rows. It takes each step of a
// binary search for all rows at once, so that their loads overlap.
func siftList(dst *bits.RowList, rows, set []uint16, negated bool) []uint16 {
	var space [column.MaxArray / 16]uint16
	places := space[:len(rows)]
	for size := len(set); size > 1; size -= size / 2 {
		half := uint16(size / 2)
		for i, at := range places {
			places[i] = at + half&-uint16(bits.Bit(set[at+half] <= rows[i]))
		}
	}
	n := 0
	for i, row := range rows {
		dst[n] = row
		n += int(bits.Bit((set[places[i]] == row) != negated))
	}
	return dst[:n]
}
