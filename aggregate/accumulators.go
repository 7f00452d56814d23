package aggregate

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
)

// Accumulator reduces a slot's values for a number of groups.
type Accumulator interface {
	// Add takes the inputs of some rows. Each row has a group, or column.Nowhere to be left out.
	Add(groups []uint32, inputs []*column.Cells)
	// States ends the work. A group is a row of each.
	States() []*column.Cells
}

// New returns an accumulator whose inputs have these types, or their wide or list forms.
func New(kind Kind, types []column.Type, groups int) Accumulator {
	switch {
	case kind == Sum && types[0].Kind == column.Float:
		return floatSums(bits.Resize([]float64{}, groups))
	case kind == Sum:
		return &exactSums{t: types[0], low: bits.Resize([]int64{}, groups)}
	case kind >= Set:
		return &lists{all: column.Cells{Type: types[0]}, distinct: kind == Set, groups: groups}
	default:
		return &best{types: types, greatest: kind == Max || kind == Last, chosen: make([]choice, groups)}
	}
}

// Merge reduces accumulators of the same groups to their states.
func Merge(all []Accumulator, groups int) []*column.Cells {
	if len(all) > 1 {
		same := make([]uint32, groups)
		for i := range same {
			same[i] = uint32(i)
		}
		for _, other := range all[1:] {
			all[0].Add(same, other.States())
		}
	}
	return all[0].States()
}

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

// best keeps each group's least or greatest row.
type best struct {
	types    []column.Type
	greatest bool
	chosen   []choice
}

type choice struct {
	by, value       column.Value
	tie             int64
	found, hasValue bool
}

func (b *best) Add(groups []uint32, inputs []*column.Cells) {
	by, tie, value := inputs[0], 0, 0
	for i := range by.Keys {
		row := by.Row(i)
		if groups[row] == column.Nowhere {
			continue
		}
		c, old := choice{by: by.Value(i), found: true}, &b.chosen[groups[row]]
		if len(inputs) == 3 {
			for inputs[1].Row(tie) < row {
				tie++
			}
			c.tie = inputs[1].Keys[tie]
		}
		if old.found && (cmp.Or(c.by.Compare(old.by), cmp.Compare(c.tie, old.tie)) > 0) != b.greatest {
			continue
		}
		if len(inputs) == 3 {
			for value < len(inputs[2].Keys) && inputs[2].Row(value) < row {
				value++
			}
			if c.hasValue = value < len(inputs[2].Keys) && inputs[2].Row(value) == row; c.hasValue {
				c.value = inputs[2].Value(value)
			}
		}
		c.by.Label, c.value.Label = strings.Clone(c.by.Label), strings.Clone(c.value.Label)
		*old = c
	}
}

func (b *best) States() (states []*column.Cells) {
	for _, t := range b.types {
		states = append(states, &column.Cells{Type: t})
	}
	for group, c := range b.chosen {
		if c.found {
			if states[0].Add(group, c.by); len(states) == 3 {
				states[1].AddKey(group, c.tie)
			}
		}
		if c.hasValue {
			states[2].Add(group, c.value)
		}
	}
	return states
}

// lists collects each group's values.
type lists struct {
	all      column.Cells
	distinct bool
	groups   int
}

func (l *lists) Add(groups []uint32, inputs []*column.Cells) {
	in, all := inputs[0], &l.all
	labels := column.NewRenumbering(in.Labels.Len(), len(in.Keys), func(key int64) int64 { return all.Labels.Intern(in.Labels.At(int(key))) })
	all.Rows, all.Keys = bits.Reserve(all.Rows, len(in.Keys)), bits.Reserve(all.Keys, len(in.Keys))
	for i, key := range in.Keys {
		if group := groups[in.Row(i)]; group != column.Nowhere {
			if all.Type.Labelled() {
				key = labels.Of(key)
			}
			all.Rows, all.Keys = append(all.Rows, group), append(all.Keys, key)
		}
	}
}

func (l *lists) States() []*column.Cells {
	all := &l.all
	if all.Type.Labelled() { // equal labels must have one key
		ranks, first := all.Ranked(), make([]int64, all.Labels.Len())
		for i, rank := range ranks {
			first[rank] = all.Keys[i]
		}
		for i, rank := range ranks {
			all.Keys[i] = first[rank]
		}
	}
	ends := make([]uint32, l.groups+1)
	for _, group := range all.Rows {
		ends[group+1]++
	}
	for group := range l.groups {
		ends[group+1] += ends[group]
	}
	sorted := make([]int64, len(all.Keys))
	for i, group := range all.Rows {
		sorted[ends[group]] = all.Keys[i]
		ends[group]++
	}
	all.Rows, all.Keys = all.Rows[:0], all.Keys[:0]
	var seen seenSet
	start := uint32(0)
	for group, end := range ends[:l.groups] {
		values := sorted[start:end]
		if start = end; l.distinct && len(values) > 1 {
			values = seen.distinct(values)
		}
		for range values {
			all.Rows = append(all.Rows, uint32(group))
		}
		all.Keys = append(all.Keys, values...)
	}
	return []*column.Cells{all}
}

// seenSet is a hash table of places in a list, which is cheaper to empty than a map and quicker than a sort.
type seenSet []uint32

// distinct removes repeats in place.
func (s *seenSet) distinct(values []int64) []int64 {
	size, shift := 8, 61
	for size < 3*len(values) {
		size, shift = 2*size, shift-1
	}
	*s = bits.Resize(*s, size)
	table, n := *s, uint32(0)
	clear(table)
	for _, v := range values {
		at := int(uint64(v) * 0x9e3779b97f4a7c15 >> (shift & 63))
		for table[at] != 0 && values[table[at]-1] != v {
			at = (at + 1) & (size - 1)
		}
		if table[at] == 0 {
			values[n], table[at] = v, n+1
			n++
		}
	}
	return slices.Clip(values[:n])
}
