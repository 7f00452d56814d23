package aggregate

import (
	"cmp"
	"strings"

	"profiled/column"
)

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
