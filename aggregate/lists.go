package aggregate

import (
	"slices"

	"profiled/column"
	"profiled/internal/bits"
)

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
