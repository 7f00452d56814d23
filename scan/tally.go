package scan

import (
	"context"
	"slices"
	"sort"

	"profiled/column"
	"profiled/internal/parallel"
)

// Tally counts the matching rows of a field by value, or by bucket. A row counts once in each.
type Tally struct {
	Field Field
	// Edges, if there are any, ascend and lie between the buckets.
	Edges []column.Value

	// Rows counts the matching rows that have a value.
	Rows int
	// Counts are by bucket, or by value in ascending order.
	Counts []int
	// Stats describe the values of a field of numbers or times.
	Stats Stats

	layers []*columnTally
	// values are those of Counts, once several layers have been merged.
	values []column.Value
}

// Value is the value of Counts[i]. A label is in place.
func (t *Tally) Value(i int) column.Value {
	if len(t.layers) > 1 {
		return t.values[i]
	}
	return t.Field[0].Value(t.layers[0].Keys[i])
}

// CountOf is the count of a value.
func (t *Tally) CountOf(v column.Value) int {
	if i, found := sort.Find(len(t.Counts), func(i int) int { return v.Compare(t.Value(i)) }); found {
		return t.Counts[i]
	}
	return 0
}

// CountAt is the count of the value that another tally of the same field has at a place.
func (t *Tally) CountAt(other *Tally, place int) int {
	if len(t.layers) > 1 {
		return t.CountOf(other.Value(place))
	}
	if i, found := slices.BinarySearch(t.layers[0].Keys, other.layers[0].Keys[place]); found {
		return t.Counts[i]
	}
	return 0
}

// Tally fills in tallies with one pass, and returns the number of matching rows. It needs a guard.
func (q *Query) Tally(ctx context.Context, tallies []*Tally) (total int, err error) {
	for _, t := range tallies {
		for _, layer := range t.Field {
			t.layers = append(t.layers, newColumnTally(layer.Column, t.Edges))
		}
	}
	counts := make([]int, parallel.Workers())
	err = q.Each(ctx, func(w *Worker, rows Rows) error {
		counts[w.Number] += rows.N
		scratch, flagged := w.take(), false
		defer w.give(scratch)
		for _, t := range tallies {
			for i, layer := range t.layers {
				visible := t.Field.visible(w, i, rows, scratch)
				flagged = flagged && visible == rows
				layer.block(w, visible, &flagged)
				flagged = flagged && visible == rows
			}
		}
		return nil
	})
	if err == nil {
		err = parallel.Each(ctx, len(tallies), func(_, i int) error { tallies[i].finish(); return nil })
	}
	for _, n := range counts {
		total += n
	}
	return total, err
}

func (t *Tally) finish() {
	for _, layer := range slices.Backward(t.layers) { // the smallest first
		layer.finish()
		t.Rows += layer.Rows
		switch t.Stats.Merge(&layer.Stats); {
		case len(t.layers) == 1 || len(t.Edges) > 0 && t.Counts == nil:
			t.Counts = layer.Counts
		case len(t.Edges) > 0:
			for i, n := range layer.Counts {
				t.Counts[i] += n
			}
		default:
			t.merge(layer)
		}
	}
}

func (t *Tally) merge(layer *columnTally) {
	size := len(t.values) + len(layer.Keys)
	values, counts, next := make([]column.Value, 0, size), make([]int, 0, size), 0
	for i, key := range layer.Keys {
		value, n := layer.Column.Value(key), layer.Counts[i]
		for ; next < len(t.values) && t.values[next].Compare(value) <= 0; next++ {
			if t.values[next] == value {
				n += t.Counts[next]
			} else {
				values, counts = append(values, t.values[next]), append(counts, t.Counts[next])
			}
		}
		values, counts = append(values, value), append(counts, n)
	}
	t.values, t.Counts = append(values, t.values[next:]...), append(counts, t.Counts[next:]...)
}
