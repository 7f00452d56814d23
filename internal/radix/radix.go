// Package radix sorts millions of 64-bit keys several times faster than a comparison sort does.
package radix

import (
	"context"
	"math/bits"

	"profiled/internal/parallel"
)

// Pair is a key and the number of the thing that it belongs to.
type Pair struct {
	Key  uint64
	Item uint32
}

// Signed maps an int64 to a key in the same order.
func Signed(n int64) uint64 { return uint64(n) ^ 1<<63 }

// Up to few pairs are sorted by insertion, and from many on the work is shared among the cores.
const few, many = 24, 1 << 17

// Sort orders pairs by key and keeps the order of equal ones. Spare is scratch space of the same length, or nil.
func Sort(pairs, spare []Pair) {
	if spare == nil && len(pairs) > few {
		spare = make([]Pair, len(pairs))
	}
	sortInto(pairs, pairs, spare)
}

// sortInto sorts pairs into dst, which is pairs or spare. It deals them out by their leading bits to about as many
// groups as there are pairs, sorts the large groups likewise, and leaves all small ones to one insertion sort.
func sortInto(dst, pairs, spare []Pair) {
	sorted := 1
	for sorted < len(pairs) && pairs[sorted-1].Key <= pairs[sorted].Key {
		sorted++
	}
	if len(pairs) <= few || sorted == len(pairs) {
		insert(dst, pairs)
		return
	}
	low, high := ^uint64(0), uint64(0)
	for _, p := range pairs {
		low, high = min(low, p.Key), max(high, p.Key)
	}
	digitBits := min(bits.Len(uint(len(pairs))), 12)
	if len(pairs) >= many {
		digitBits = 10 // more streams than this would each miss the cache
	}
	shift, ends := max(bits.Len64(high-low)-digitBits, 0)&63, make([]uint32, 256)
	if digitBits > 8 {
		ends = make([]uint32, 1<<digitBits)
	}
	ends = ends[:(high-low)>>shift+1]
	deal(spare, pairs, ends, low, shift)
	if len(pairs) < many {
		sortGroups(dst, spare, pairs, 0, ends)
		return
	}
	bounds := append([]uint32{0}, ends...)
	err := parallel.Each(context.Background(), len(ends), func(_, i int) error {
		sortGroups(dst, spare, pairs, bounds[i], bounds[i+1:i+2])
		return nil
	})
	if err != nil {
		panic(err)
	}
}

func sortGroups(dst, pairs, spare []Pair, start uint32, ends []uint32) {
	small := start
	for _, end := range ends {
		if end-start > few {
			insert(dst[small:start], pairs[small:start])
			sortInto(dst[start:end], pairs[start:end], spare[start:end])
			small = end
		}
		start = end
	}
	insert(dst[small:start], pairs[small:start])
}

// deal is a counting sort. It leaves the end of each group in ends.
func deal(dst, pairs []Pair, ends []uint32, low uint64, shift int) {
	for _, p := range pairs {
		ends[(p.Key-low)>>(shift&63)]++
	}
	var start uint32
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	for _, p := range pairs {
		end := &ends[(p.Key-low)>>(shift&63)]
		dst[*end] = p
		*end++
	}
}

// insert is an insertion sort into dst, which may be pairs.
func insert(dst, pairs []Pair) {
	for i, p := range pairs {
		for ; i > 0 && dst[i-1].Key > p.Key; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = p
	}
}
