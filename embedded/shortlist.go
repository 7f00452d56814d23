package embedded

import "profiled/internal/radix"

// shortlist keeps the items with the least keys. Of equal keys it keeps the first offered or, with ties set, all.
type shortlist struct {
	limit int
	ties  bool
	pairs []radix.Pair
	// Once full, nothing past cutoff can make the list.
	full   bool
	cutoff uint64
	trimAt int
}

func (l *shortlist) offer(key uint64, item uint32) {
	if !l.full || key < l.cutoff || key == l.cutoff && l.ties {
		l.add(key, item)
	}
}

func (l *shortlist) add(key uint64, item uint32) {
	if l.pairs = append(l.pairs, radix.Pair{Key: key, Item: item}); len(l.pairs) > max(l.trimAt, 1024) && len(l.pairs)/3 > l.limit {
		l.trimAt = 2 * len(l.finish())
	}
}

// finish returns the list in order.
func (l *shortlist) finish() []radix.Pair {
	radix.Sort(l.pairs, nil)
	if n := l.limit; n > 0 && len(l.pairs) >= n {
		l.full, l.cutoff = true, l.pairs[n-1].Key
		for l.ties && n < len(l.pairs) && l.pairs[n].Key == l.cutoff {
			n++
		}
		l.pairs = l.pairs[:n]
	}
	return l.pairs
}
