package clickhouse

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/tagstore"
)

// numbering is the distinct IDs of an input, in its order, without those of erased users.
type numbering struct {
	*tagstore.Assignment
	ids *column.Cells
	// first has, for each ordinal, where ids first has it.
	first []uint32
}

func numberIDs(ctx context.Context, ids *column.Cells, rows int, erased *tagstore.Erased) (*numbering, error) {
	assignment, err := tagstore.Dictionary(nil).Assign(ctx, ids, rows, erased)
	if err != nil {
		return nil, err
	}
	n := &numbering{assignment, ids, make([]uint32, 0, assignment.Users)}
	for i := range ids.Keys {
		if assignment.Ordinals[ids.Row(i)] == uint32(len(n.first)) {
			n.first = append(n.first, uint32(i))
		}
	}
	return n, nil
}

func (n *numbering) id(ordinal int) string {
	return n.ids.Type.Text(n.ids.Value(int(n.first[ordinal])), nil)
}

// only has some of the users, under new ordinals.
func (n *numbering) only(ordinals *roaring.Bitmap) *numbering {
	some := &numbering{ids: n.ids}
	for ordinal := range roaring.Values(ordinals) {
		some.first = append(some.first, n.first[ordinal])
	}
	return some
}

// upload makes a table of IDs.
func (d *draft) upload(ctx context.Context, kind string, users *numbering) (table string, err error) {
	if table, err = d.createSet(ctx, kind); err != nil {
		return "", err
	}
	err = d.insert(ctx, d.table(table), []column.Field{{Name: "id", Type: text}, {Name: "place", Type: integer}}, func(send func(block) error) (err error) {
		for from := 0; from < len(users.first) && err == nil; from += bits.BlockRows {
			ids, places := column.Vector{Type: text}, column.Vector{Type: integer}
			for i := from; i < min(from+bits.BlockRows, len(users.first)); i++ {
				ids.Labels, places.Keys = append(ids.Labels, users.id(i)), append(places.Keys, int64(i))
			}
			err = send(block{ids.Len(), []column.Vector{ids, places}})
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return table, d.settle(ctx, table)
}
