package aggregate

import (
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
