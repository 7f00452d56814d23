// Package radix sorts millions of 64-bit keys several times faster than a comparison sort does.
package radix

import "math/bits"

// Pair is a key and the number of the thing that it belongs to.
type Pair struct {
	Key  uint64
	Item uint32
}

// Signed maps an int64 to a key in the same order.
func Signed(n int64) uint64 { return uint64(n) ^ 1<<63 }

// Sort orders pairs by key and keeps the order of equal ones. Spare is scratch space of the same length, or nil.
func Sort(pairs, spare []Pair) {
	if len(pairs) <= 32 {
		for i := 1; i < len(pairs); i++ {
			p, j := pairs[i], i
			for ; j > 0 && pairs[j-1].Key > p.Key; j-- {
				pairs[j] = pairs[j-1]
			}
			pairs[j] = p
		}
		return
	}
	low, high := pairs[0].Key, pairs[0].Key
	for _, p := range pairs {
		low, high = min(low, p.Key), max(high, p.Key)
	}
	if low == high {
		return
	}
	if spare == nil {
		spare = make([]Pair, len(pairs))
	}
	shift := max(bits.Len64(high-low)-8, 0) & 63
	var ends [256]int
	for _, p := range pairs {
		ends[uint8((p.Key-low)>>shift)]++
	}
	start := 0
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	for _, p := range pairs {
		digit := uint8((p.Key - low) >> shift)
		spare[ends[digit]] = p
		ends[digit]++
	}
	copy(pairs, spare)
	start = 0
	for _, end := range ends {
		if shift > 0 && end-start > 1 {
			Sort(pairs[start:end], spare[start:end])
		}
		start = end
	}
}
