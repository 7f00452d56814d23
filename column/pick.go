package column

import (
	"slices"

	"profiled/internal/bits"
)

// Ranked returns keys that sort as the values do. For labels they are new; otherwise they are Keys itself.
func (c *Cells) Ranked() []int64 {
	if !c.Type.Labelled() {
		return c.Keys
	}
	_, rank := c.rankLabels()
	return ranked(slices.Clone(c.Keys), rank)
}

// Pick sets c to the values of some rows of other, as its rows from 0 on. Nowhere gives a row without a value.
func (c *Cells) Pick(other *Cells, rows []uint32) {
	c.Reset(other.Type)
	c.Keys = bits.Reserve(c.Keys, len(rows))
	if len(other.Rows) == 0 && len(rows) > 0 && int(slices.Max(rows)) < len(other.Keys) {
		c.pickDense(other, rows)
		return
	}
	var starts []uint32 // of each row's values, where searching for them all would take longer
	if n := len(other.Rows); n > 0 && len(rows) > n/32 {
		starts = make([]uint32, other.Rows[n-1]+2)
		for _, row := range other.Rows {
			starts[row+1]++
		}
		for row := 1; row < len(starts); row++ {
			starts[row] += starts[row-1]
		}
	}
	labels := NewRenumbering(other.Labels.Len(), len(rows), func(key int64) int64 { return c.Labels.Add(other.Labels.At(int(key))) })
	for i, row := range rows {
		var at int
		if int(row) < len(starts) {
			at = int(starts[row])
		} else {
			at = other.Search(int(row))
		}
		for ; at < len(other.Keys) && other.Row(at) == row; at++ {
			key := other.Keys[at]
			if c.Type.Labelled() {
				key = labels.Of(key)
			}
			c.AddKey(i, key)
		}
	}
}

func (c *Cells) pickDense(other *Cells, rows []uint32) {
	c.Keys = c.Keys[:len(rows)]
	to, from := c.Keys, other.Keys
	for i, row := range rows {
		to[i] = from[row]
	}
	if c.Type.Labelled() {
		labels := NewRenumbering(other.Labels.Len(), len(rows), func(key int64) int64 { return c.Labels.Add(other.Labels.At(int(key))) })
		for i, key := range c.Keys {
			c.Keys[i] = labels.Of(key)
		}
	}
}

// AddKey appends one key.
func (c *Cells) AddKey(row int, key int64) {
	if len(c.Rows) == 0 && row != len(c.Keys) {
		c.SpellRows()
	} else if len(c.Rows) == 0 {
		c.Keys = append(c.Keys, key)
		return
	}
	c.Rows, c.Keys = append(c.Rows, uint32(row)), append(c.Keys, key)
}

// Renumbering gives the labels of one list their numbers in another, as they are needed.
type Renumbering struct {
	// known has each number plus one. Without it, as when few of many labels are needed, they are added each time.
	known []uint32
	add   func(key int64) int64
}

// NewRenumbering is for a number of labels and about how often it will be asked.
func NewRenumbering(labels, asked int, add func(key int64) int64) Renumbering {
	if labels > 16*asked {
		return Renumbering{add: add}
	}
	return Renumbering{make([]uint32, labels), add}
}

// Of is a label's new number.
func (r Renumbering) Of(key int64) int64 {
	if r.known == nil {
		return r.add(key)
	}
	if r.known[key] == 0 {
		r.known[key] = uint32(r.add(key)) + 1
	}
	return int64(r.known[key]) - 1
}
