package column

import (
	"slices"

	"profiled/internal/bits"
	"profiled/internal/radix"
)

// Cells is a column in memory, on its way from a source to a file. It lists only the values that are present.
type Cells struct {
	Type Type
	// Rows has each value's row, ascending; a list repeats its row. It is empty while value i is in row i.
	Rows []uint32
	Keys []int64
	// Labels are what the keys of a labelled type count. They may be in any order, repeated or unused.
	Labels Texts
}

// Span is the rows from From to before To.
type Span struct{ From, To int }

// Reset empties the cells and keeps their memory.
func (c *Cells) Reset(t Type) {
	c.Type, c.Rows, c.Keys = t, c.Rows[:0], c.Keys[:0]
	c.Labels.Reset()
}

// Row is the row of value i.
func (c *Cells) Row(i int) uint32 {
	if len(c.Rows) == 0 {
		return uint32(i)
	}
	return c.Rows[i]
}

// Value is value i.
func (c *Cells) Value(i int) Value {
	if c.Type.Labelled() {
		return Value{Label: c.Labels.At(int(c.Keys[i]))}
	}
	return Value{Key: c.Keys[i]}
}

// Search returns the first value at or after a row.
func (c *Cells) Search(row int) int {
	if len(c.Rows) == 0 {
		return min(row, len(c.Keys))
	}
	if row > int(c.Rows[len(c.Rows)-1]) {
		return len(c.Rows)
	}
	i, _ := slices.BinarySearch(c.Rows, uint32(row))
	return i
}

// ValuesOf returns the values of a row.
func (c *Cells) ValuesOf(row int) (values []Value) {
	for i := c.Search(row); i < len(c.Keys) && int(c.Row(i)) == row; i++ {
		values = append(values, c.Value(i))
	}
	return values
}

// SpellRows fills in Rows where it was left empty.
func (c *Cells) SpellRows() {
	c.Rows = bits.Reserve(c.Rows, cap(c.Keys)-len(c.Rows))
	c.Rows = appendRun(c.Rows, len(c.Rows), len(c.Keys)-len(c.Rows))
}

func appendRun(rows []uint32, first, n int) []uint32 {
	rows = bits.Reserve(rows, n)
	run := rows[len(rows) : len(rows)+n]
	for i := range run {
		run[i] = uint32(first + i)
	}
	return rows[:len(rows)+n]
}

// Extend adds one value to each of n rows from first on, and returns their keys to be filled in.
func (c *Cells) Extend(first, n int) []int64 {
	if n > 0 && (len(c.Rows) > 0 || first != len(c.Keys)) {
		c.SpellRows()
		c.Rows = appendRun(c.Rows, first, n)
	}
	return c.moreKeys(n)
}

// ExtendRows adds a value to each of the rows, and returns their keys to be filled in.
func (c *Cells) ExtendRows(rows []uint32) []int64 {
	c.SpellRows()
	c.Rows = append(c.Rows, rows...)
	return c.moreKeys(len(rows))
}

func (c *Cells) moreKeys(n int) []int64 {
	start := len(c.Keys)
	c.Keys = bits.Reserve(c.Keys, n)[:start+n]
	return c.Keys[start:]
}

// Add appends one value.
func (c *Cells) Add(row int, v Value) {
	if c.Type.Labelled() {
		v.Key = c.Labels.Intern(v.Label)
	}
	c.Extend(row, 1)[0] = v.Key
}

// Append adds the values of other, which has the same type, moved down by a number of rows.
func (c *Cells) Append(other *Cells, shift int) {
	var keys []int64
	if len(other.Rows) == 0 {
		keys = c.Extend(shift, len(other.Keys))
	} else {
		keys = c.ExtendRows(other.Rows)
		for i := len(c.Rows) - len(keys); i < len(c.Rows); i++ {
			c.Rows[i] += uint32(shift)
		}
	}
	if !c.Type.Labelled() {
		copy(keys, other.Keys)
		return
	}
	renumbered := make([]int64, other.Labels.Len())
	for i := range renumbered {
		renumbered[i] = c.Labels.Intern(other.Labels.At(i))
	}
	for i, key := range other.Keys {
		keys[i] = renumbered[key]
	}
}

// Keep removes the values that wanted does not report.
func (c *Cells) Keep(wanted func(i int) bool) {
	c.SpellRows()
	kept := 0
	for i := range c.Keys {
		if wanted(i) {
			c.Rows[kept], c.Keys[kept] = c.Rows[i], c.Keys[i]
			kept++
		}
	}
	c.Rows, c.Keys = c.Rows[:kept], c.Keys[:kept]
}

// rankLabels lists the distinct labels in use, in order, and gives each label its rank among them.
func (c *Cells) rankLabels() (sorted, rank []uint32) {
	rank = make([]uint32, c.Labels.Len())
	for _, key := range c.Keys {
		rank[key] = 1
	}
	items := make([]radix.Pair, 0, len(rank))
	for label, used := range rank {
		if used != 0 {
			items = append(items, radix.Pair{Item: uint32(label)})
		}
	}
	c.Labels.sort(items, make([]radix.Pair, len(items)), 0)
	sorted = make([]uint32, 0, len(items))
	for _, item := range items {
		if item.Key == 0 {
			sorted = append(sorted, item.Item)
		}
		rank[item.Item] = uint32(len(sorted) - 1)
	}
	return sorted, rank
}

// IDCells makes a column of IDs. An empty one is left out.
func IDCells(ids []string) *Cells {
	cells := &Cells{Type: Type{Kind: Int}}
	for row, id := range ids {
		number, isInt := IntID(id)
		if id == "" {
			continue
		}
		if !isInt && cells.Type.Kind == Int {
			_ = cells.Convert(Type{Kind: String}, nil) // any number has a text
		}
		if cells.Type.Kind == String {
			number = cells.Labels.Add(id)
		}
		cells.Extend(row, 1)[0] = number
	}
	return cells
}
