package tagstore

import (
	"context"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
)

// Assignment is the ordinals of an input's rows.
type Assignment struct {
	// Ordinals has each row's, or column.Nowhere if the row has no ID.
	Ordinals []uint32
	// Users counts all ordinals, with the new ones.
	Users int
	// Erased counts the rows of erased users, which get no ordinal either.
	Erased int

	dictionary Dictionary
	added      *idTable
}

// batchSize is how many hash tables' slots are fetched together, so that their cache misses overlap.
const batchSize = 128

func keyOf(ids *column.Cells, i int) idKey {
	if ids.Type.Kind == column.String {
		return textKey(ids.Labels.At(int(ids.Keys[i])))
	}
	return idKey{number: ids.Keys[i]}
}

// Assign finds the ordinals of a column of IDs, ints or strings, with this many rows. New users get the next ones, in
// the order of their rows: the first load, and later ones in the same order, then move no value.
func (d Dictionary) Assign(ctx context.Context, ids *column.Cells, rows int, erased *Erased) (*Assignment, error) {
	a := &Assignment{Ordinals: bits.Resize([]uint32{}, rows), dictionary: d}
	found := a.Ordinals[:len(ids.Keys)]
	err := parallel.Each(ctx, bits.Blocks(len(found)), func(_, block int) error {
		from := block * bits.BlockRows
		part := found[from:min(from+bits.BlockRows, len(found))]
		for i := range part {
			part[i] = column.Nowhere
		}
		for _, s := range d {
			s.findAll(ids, from, part)
		}
		if erased.Len() > 0 {
			erased.bar(ids, from, part)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.added = newIDTable(ids, found, d.Len())
	if a.Users = d.Len() + a.added.count; a.Users > MaxUsers {
		return nil, fault.Invalid.Errorf("a store holds at most %d users", MaxUsers)
	}
	for i := 0; erased.Len() > 0 && i < len(found); i++ {
		if found[i] == barred {
			found[i], a.Erased = column.Nowhere, a.Erased+1
		}
	}
	for i, row := len(found)-1, rows-1; row > i; row-- { // spread them out, if some rows have no ID
		if a.Ordinals[row] = column.Nowhere; i >= 0 && int(ids.Row(i)) == row {
			a.Ordinals[row] = found[i]
			i--
		}
	}
	return a, nil
}

// barred marks an erased user's row while the others are numbered.
const barred = column.Nowhere - 1

func (e *Erased) bar(ids *column.Cells, from int, ordinals []uint32) {
	digits := make([]byte, 0, 32)
	for i, ordinal := range ordinals {
		if ordinal == column.Nowhere && e.Bars(bits.Text(ids.Type.AppendText(digits, ids.Value(from+i), nil))) ||
			ordinal != column.Nowhere && e.Ordinals.Contains(ordinal) {
			ordinals[i] = barred
		}
	}
}

// Added counts the new users.
func (a *Assignment) Added() int { return a.added.count }
