package scan

import (
	mathbits "math/bits"
	"sort"
	"sync"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// keySet is the keys of one column that pass a test.
type keySet struct {
	// ranges are in order and apart. They are left out if scattered, and then the filter alone is exact.
	ranges    []keyRange
	scattered bool
	// filter has a bit set if any of its keys passes.
	filter   bits.Filter
	filtered sync.Once
}

type keyRange struct{ low, high int64 }

// add appends keys that are above all the earlier ones.
func (s *keySet) add(low, high int64) {
	if last := len(s.ranges) - 1; low <= high && last >= 0 && s.ranges[last].high+1 == low {
		s.ranges[last].high = high
	} else if low <= high {
		s.ranges = append(s.ranges, keyRange{low, high})
	}
}

// keysIn finds the keys of some values.
func keysIn(c *column.Column, ranges expr.Ranges) *keySet {
	s := new(keySet)
	least, most := c.Range()
	for _, r := range ranges {
		low, high := r.Keys()
		if c.Type.Labelled() {
			low, high = labelsIn(&c.Labels, r)
		}
		s.add(max(low, least), min(high, most))
	}
	return s
}

// labelsIn returns the first and the last label in a range. Most ranges are one value, and need only one search.
func labelsIn(labels *column.StoredTexts, r expr.Range) (first, last int64) {
	from := labels.Search(r.Low.Value.Label)
	beyond := func(i int) bool { return i == labels.Count || labels.At(i) >= r.High.Value.Label }
	end := labels.Count
	switch {
	case r.High.Past:
	case beyond(from):
		end = from
	case beyond(from + 1):
		end = from + 1
	default:
		end = labels.Search(r.High.Value.Label)
	}
	return int64(from), int64(end - 1)
}

// keysLike tries a pattern on each label, on all cores.
func (p *planner) keysLike(c *column.Column, pattern *expr.Pattern) *keySet {
	matches := make([]uint64, (c.Labels.Count+63)/64) // a page is whole words, so no two workers share one
	first, end := c.Labels.Search(pattern.Prefix), c.Labels.Search(pattern.Prefix+"\xff")
	err := parallel.Each(p.ctx, c.Labels.Pages(), func(_, page int) error {
		if page*column.PageTexts < end && (page+1)*column.PageTexts > first {
			c.Labels.Containing(page, pattern.Longest, func(i int, text string) {
				matches[i/64] |= bits.Bit(pattern.Match(text)) << (i % 64)
			})
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
	s := new(keySet)
	for i, word := range matches {
		for ; word != 0; word &= word - 1 {
			key := int64(i*64 + mathbits.TrailingZeros64(word))
			s.add(key, key)
		}
		if len(s.ranges) > 1<<14 {
			return &keySet{scattered: true, filter: bits.Filter{Words: matches}}
		}
	}
	return s
}

// buildFilter spares keep a search for most keys, when there are several ranges.
func (s *keySet) buildFilter() {
	if len(s.ranges) < 2 {
		return
	}
	low := s.ranges[0].low
	span := uint64(s.ranges[len(s.ranges)-1].high - low)
	shift := uint64(max(mathbits.Len64(span)-min(mathbits.Len(uint(len(s.ranges)))+12, 24), 0))
	s.filter = bits.Filter{Words: make([]uint64, span>>shift/64+1), Low: low, Shift: shift}
	for _, r := range s.ranges {
		for at, last := uint64(r.low-low)>>shift, uint64(r.high-low)>>shift; at <= last; at = at&^63 + 64 {
			s.filter.Words[at/64] |= (1<<(min(last-at, 63)+1) - 1) << (at % 64)
		}
	}
}

// firstReaching returns the first range that ends at or after key.
func (s *keySet) firstReaching(key int64) int {
	return sort.Search(len(s.ranges), func(i int) bool { return s.ranges[i].high >= key })
}

// covers reports whether some, and whether all, of the keys from low to high pass.
func (s *keySet) covers(low, high int64) (some, all bool) {
	i := s.firstReaching(low)
	if i == len(s.ranges) {
		return s.scattered, false
	}
	return s.ranges[i].low <= high, s.ranges[i].low <= low && s.ranges[i].high >= high
}

// keep stores in dst the owners of the keys that pass, and returns them.
func (s *keySet) keep(dst, owners []uint16, keys []int64) []uint16 {
	s.filtered.Do(s.buildFilter)
	dst, owners = bits.Resize(dst, len(keys)), owners[:len(keys)]
	n := 0
	if s.filter.Words == nil {
		low, span := s.ranges[0].low, uint64(s.ranges[0].high-s.ranges[0].low)
		for i, key := range keys {
			dst[n] = owners[i]
			n += int(bits.Bit(uint64(key-low) <= span))
		}
		return dst[:n]
	}
	var found bits.Mask
	for from := 0; from < len(keys); from += bits.ChunkRows {
		s.filter.Test(&found, keys[from:min(from+bits.ChunkRows, len(keys))])
		for i := range rowsOf(&found) {
			passes := true
			if s.filter.Shift > 0 {
				passes, _ = s.covers(keys[from+i], keys[from+i])
			}
			dst[n] = owners[from+i]
			n += int(bits.Bit(passes))
		}
	}
	return dst[:n]
}

// Has reports whether a field may have a value in a range, as far as its labels and bins tell, and in how many rows
// at most; that is negative if they do not tell.
func (f Field) Has(r expr.Range) (maybe bool, rows int) {
	unsure := false
	for i := 0; i < len(f) && !r.Empty(); i++ {
		l := lookup{column: f[i].Column, keys: keysIn(f[i].Column, expr.Ranges{r})}
		rows += l.rowsIn(l.classify())
		if len(l.partial) > 0 && f.Type().Labelled() {
			rows++
		} else if len(l.partial) > 0 {
			unsure = true
		}
	}
	if rows == 0 && unsure {
		return true, -1
	}
	return rows > 0, rows
}
