package aggregate

import (
	"cmp"
	"math"
	"math/big"

	"profiled/column"
	"profiled/internal/bits"
)

type floatSums []float64

func (s floatSums) Add(groups []uint32, inputs []*column.Cells) {
	for i, key := range inputs[0].Keys {
		if group := groups[inputs[0].Row(i)]; group != column.Nowhere {
			s[group] += column.KeyFloat(key)
		}
	}
}

func (s floatSums) States() []*column.Cells {
	cells := &column.Cells{Type: column.Type{Kind: column.Float}}
	for group, sum := range s {
		if !math.IsNaN(sum) {
			cells.AddKey(group, column.FloatKey(sum))
		}
	}
	return []*column.Cells{cells}
}

// exactSums adds in int64, and moves a sum to a big number when it would overflow.
type exactSums struct {
	t    column.Type
	low  []int64
	high map[uint32]*big.Int
	// bound is at least the size of any of low.
	bound int64
}

func (s *exactSums) spill(group uint32, n *big.Int) {
	if s.high == nil {
		s.high = map[uint32]*big.Int{}
	}
	s.high[group] = n.Add(n, cmp.Or(s.high[group], new(big.Int)))
}

func (s *exactSums) add(group uint32, n int64) {
	if group == column.Nowhere {
		return
	}
	if sum := s.low[group] + n; (sum^n)&(sum^s.low[group]) >= 0 {
		s.low[group] = sum
	} else {
		s.spill(group, big.NewInt(n))
	}
}

func (s *exactSums) Add(groups []uint32, inputs []*column.Cells) {
	in := inputs[0]
	if len(in.Keys) == 0 {
		return
	}
	if low, high := bits.MinMax(in.Keys); !in.Type.Wide && len(in.Rows) == 0 && -1<<30 < low && high < 1<<30 && s.bound < 1<<62 {
		s.bound += max(-low, high) * int64(len(in.Keys))
		s.addSmall(groups[:len(in.Keys)], in.Keys)
		return
	}
	s.bound = 1 << 62
	for i, key := range in.Keys {
		if group := groups[in.Row(i)]; !in.Type.Wide {
			s.add(group, key)
		} else if group != column.Nowhere {
			s.spill(group, in.Type.Unscaled(in.Value(i)))
		}
	}
}

// addSmall adds what cannot overflow. A view's cells are sorted, so groups come in long runs, whose sums can wait in a register.
func (s *exactSums) addSmall(groups []uint32, keys []int64) {
	if middle := len(groups) / 2; groups[middle] != groups[max(middle-16, 0)] && groups[0] != groups[min(16, middle)] {
		sums, others, otherKeys := s.low, groups[middle:], keys[middle:]
		for i, other := range others { // from two places, since neighbours wait for each other
			if int(other) < len(sums) {
				sums[other] += otherKeys[i]
			}
			if i < middle && int(groups[i]) < len(sums) {
				sums[groups[i]] += keys[i]
			}
		}
		return
	}
	run, sum := groups[0], int64(0)
	for i, group := range groups {
		if group != run {
			s.add(run, sum)
			run, sum = group, 0
		}
		sum += keys[i]
	}
	s.add(run, sum)
}

func (s *exactSums) States() []*column.Cells {
	cells := &column.Cells{Type: column.Type{Kind: s.t.Kind, Scale: s.t.Scale}, Keys: s.low}
	if s.high != nil {
		cells.Type.Wide = true
		for group, low := range s.low {
			sum := big.NewInt(low)
			label, fits := column.WideLabel(sum.Add(sum, cmp.Or(s.high[uint32(group)], new(big.Int))))
			if cells.Keys[group] = cells.Labels.Add(label); !fits {
				panic(ErrOverflow)
			}
		}
	}
	return []*column.Cells{cells}
}
