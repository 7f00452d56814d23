package bits

import "math/bits"

// Ranks numbers the members of a set from 0. Finding a number takes one read.
type Ranks struct {
	words []rankWord
	N     int
}

type rankWord struct {
	set    uint64
	before uint32
}

// RanksOf indexes a set.
func RanksOf(set []uint64) *Ranks {
	r := &Ranks{words: Resize([]rankWord{}, len(set))}
	for i, word := range set {
		r.words[i] = rankWord{word, uint32(r.N)}
		r.N += bits.OnesCount64(word)
	}
	return r
}

// Of is a member's number, or the largest uint32 for anything else below Span.
func (r *Ranks) Of(member int64) uint32 { return r.words[member>>6].rank(member) }

// Span is above every member.
func (r *Ranks) Span() uint64 { return uint64(len(r.words)) * 64 }

// OfAll is Of for many.
func (r *Ranks) OfAll(dst []uint32, members []int64) {
	words, dst := r.words, dst[:len(members)]
	if vector && len(members) > 0 {
		low, high := MinMax(members)
		_, _ = words[low>>6], words[high>>6] // the kernel checks no bounds
		ranksAVX2(&dst[0], members, &words[0])
		return
	}
	for i, member := range members {
		dst[i] = words[member>>6].rank(member)
	}
}

func (w rankWord) rank(member int64) uint32 {
	upto := w.set << (^member & 63) // the member's own bit is now the highest
	return (w.before + uint32(bits.OnesCount64(upto)) - 1) | ^uint32(int64(upto)>>63)
}

// Members lists the members.
func (r *Ranks) Members() []uint32 {
	members := make([]uint32, 0, r.N)
	for i, w := range r.words {
		for ; w.set != 0; w.set &= w.set - 1 {
			members = append(members, uint32(i*64+bits.TrailingZeros64(w.set)))
		}
	}
	return members
}
