package expr

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"profiled/column"
	"profiled/internal/radix"
)

// Bound is a place in the order of a type's values: just before Value, or Past them all.
type Bound struct {
	Value column.Value
	Past  bool
}

func (b Bound) compare(other Bound) int {
	switch {
	case b.Past && other.Past:
		return 0
	case b.Past:
		return 1
	case other.Past:
		return -1
	}
	return b.Value.Compare(other.Value)
}

// lowest is the bound before all values of a type.
func lowest(t column.Type) Bound {
	if t.Labelled() {
		return Bound{}
	}
	return Bound{Value: column.Value{Key: math.MinInt64}}
}

// after is the bound just after a value.
func after(t column.Type, v column.Value) Bound {
	if t.Labelled() {
		return Bound{Value: column.Value{Label: v.Label + "\x00"}}
	}
	return Bound{Value: column.Value{Key: v.Key + 1}, Past: v.Key == math.MaxInt64}
}

// Range is the values from Low up to, but without, High.
type Range struct{ Low, High Bound }

// Point is the range of a single value.
func Point(t column.Type, v column.Value) Range { return Range{Bound{Value: v}, after(t, v)} }

// Keys gives the first and last key of a range of a type that is not labelled.
func (r Range) Keys() (low, high int64) {
	if r.High.Past {
		return r.Low.Value.Key, math.MaxInt64
	}
	return r.Low.Value.Key, r.High.Value.Key - 1
}

// Empty reports whether no value is in the range.
func (r Range) Empty() bool { return r.Low.compare(r.High) >= 0 }

// Ranges is a set of values, as ranges that are in order, not empty, and apart.
type Ranges []Range

// Contain reports whether a value is in the set.
func (rs Ranges) Contain(v column.Value) bool {
	at := Bound{Value: v}
	i := sort.Search(len(rs), func(i int) bool { return rs[i].High.compare(at) > 0 })
	return i < len(rs) && rs[i].Low.compare(at) <= 0
}

// normal turns any ranges into a proper set, in place.
func (rs Ranges) normal() Ranges {
	if len(rs) > 100 {
		rs.presort()
	}
	slices.SortFunc(rs, func(a, b Range) int { return a.Low.compare(b.Low) })
	set := rs[:0]
	for _, r := range rs {
		switch last := len(set) - 1; {
		case r.Empty():
		case last < 0 || set[last].High.compare(r.Low) < 0:
			set = append(set, r)
		case set[last].High.compare(r.High) < 0:
			set[last].High = r.High
		}
	}
	return set
}

// presort orders a long list by its keys or its labels' first bytes, which leaves a comparison sort little to do.
func (rs Ranges) presort() {
	pairs, unsorted := make([]radix.Pair, len(rs)), slices.Clone(rs)
	for i, r := range rs {
		if pairs[i] = (radix.Pair{Key: radix.Signed(r.Low.Value.Key), Item: uint32(i)}); r.Low.Value.Label != "" {
			var first [8]byte
			copy(first[:], r.Low.Value.Label)
			pairs[i].Key = binary.BigEndian.Uint64(first[:])
		}
	}
	radix.Sort(pairs, nil)
	for i, pair := range pairs {
		rs[i] = unsorted[pair.Item]
	}
}

func (rs Ranges) intersect(other Ranges) (both Ranges) {
	for len(rs) > 0 && len(other) > 0 {
		if rs[0].High.compare(other[0].High) > 0 {
			rs, other = other, rs
		}
		r := rs[0]
		if r.Low.compare(other[0].Low) < 0 {
			r.Low = other[0].Low
		}
		if !r.Empty() {
			both = append(both, r)
		}
		rs = rs[1:]
	}
	return both
}

// Complement is all other values of the type.
func (rs Ranges) Complement(t column.Type) Ranges {
	gaps, low := make(Ranges, 0, len(rs)+1), lowest(t)
	for _, r := range rs {
		gaps, low = append(gaps, Range{low, r.Low}), r.High
	}
	return append(gaps, Range{low, Bound{Past: true}}).normal()
}

// Buckets are the ranges below, between and above ascending edges.
func Buckets(t column.Type, edges []column.Value) (ranges []Range) {
	low := lowest(t)
	for _, edge := range edges {
		ranges, low = append(ranges, Range{low, Bound{Value: edge}}), Bound{Value: edge}
	}
	return append(ranges, Range{low, Bound{Past: true}})
}
