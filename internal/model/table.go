package model

import "slices"

// Table is users and their tags: an input, or the population of a Store.
type Table struct {
	IDs  []string
	Tags []*Tag
}

// Tag is a column of a Table.
type Tag struct {
	Name string
	Kind Kind
	List bool
	// Digits and Scale are those of a Decimal.
	Digits, Scale int
	// Extreme numbers may overflow in arithmetic, and lose digits as floats.
	Extreme bool
	// Cells has each row's values. In an input they may be nil or NaN, and an empty list differs from a nil one.
	Cells [][]Value
}

// Tag returns the tag of a name, or nil.
func (t *Table) Tag(name string) *Tag {
	if i := slices.IndexFunc(t.Tags, func(tag *Tag) bool { return tag.Name == name }); i >= 0 {
		return t.Tags[i]
	}
	return nil
}

// Pick returns some rows, in the given order.
func (t *Table) Pick(rows []int) *Table {
	picked := &Table{IDs: pick(t.IDs, rows)}
	for _, tag := range t.Tags {
		part := *tag
		part.Cells = pick(tag.Cells, rows)
		picked.Tags = append(picked.Tags, &part)
	}
	return picked
}

func pick[T any](all []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = all[row]
	}
	return picked
}
